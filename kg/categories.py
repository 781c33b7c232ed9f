"""Decides which fields may become `Value` nodes and filters; personal, near-unique and free-text ones may not."""

import re
import unicodedata
from collections.abc import Collection, Mapping

MAX_VALUE_LENGTH = 500
MAX_MEAN_VALUE_LENGTH = 80
# A field with a category header may have this many values even if none repeats, as in a file of three rows.
SMALL_CATEGORY_SIZE = 30
MAX_NAME_LENGTH = 40
SAMPLE_SIZE = 300


class Keywords:
    """ASCII keywords match whole words (`_` joins a phrase, `*` ends a prefix); CJK patterns match anywhere.

    Each method takes a `header` that `normalize_header` returned.
    """

    def __init__(self, keywords: str) -> None:
        self._pattern = "|".join(
            rf"\b{keyword.replace('_', ' ').replace('*', '[a-z]*')}\b" if keyword.isascii() else keyword
            for keyword in sorted(keywords.split(), key=len, reverse=True)
        )

    def occur_in(self, header: str) -> bool:
        return re.search(self._pattern, header) is not None

    def match_end(self, header: str) -> bool:
        return re.search(f"(?:{self._pattern})$", header) is not None

    def remove_from(self, header: str) -> str:
        return " ".join(re.sub(self._pattern, " ", header).split())


_SITE = Keywords(
    "site* worksite jobsite plant facility factory location mine depot yard branch establishment sito sede "
    "stabilimento impianto cantiere luogo filiale 事業所 事業場 工場 拠点 場所 現場 地点 地點 工厂 工廠 厂区 廠區 "
    "场所 现场 站点 工地"
)
_NOT_SITE = Keywords(
    "body injury wound lesione person id code type status state latitude longitude number tipo 部位 状況 情况"
)
_CATEGORY = Keywords(
    "type category class* kind status severity level priority shift department dept area zone region state province "
    "country city unit division line section project company organi* equipment machine vessel product substance "
    "material chemical activity task process cause injury nature part role occupation job title trade weather year "
    "month sheet outcome risk hazard event factor industry sector phase tipo tipologia categoria gravita turno "
    "reparto regione provincia citta azienda mansione attivita causa lesione macchina anno 種類 種別 区分 分類 型 "
    "部署 部門 地域 業種 職種 設備 部位 程度 起因物 会社 类型 类别 類型 類別 等级 级别 部门 车间 区域 地区 班次 班组 "
    "工种 岗位 设备 单位 项目"
)
_BIRTH = Keywords("birth* dob d_o_b born nascita nato nata 誕生 出生 (?<![発发發])生[年日]")
_PERSONAL_DETAIL = Keywords(
    "surname firstname lastname fullname username forename initials signature phone telephone tel cellphone fax "
    "mobile_no mobile_number email e_mail mail address street postcode postal zip ssn social_security passport "
    "national_insurance national_id ni_number nino tax badge payroll iban salary wage* kin licence_number "
    "license_number cognome nominativo firma telefono cellulare indirizzo residenza domicilio fiscale matricola 氏名 "
    "姓名 フリガナ ふりがな 署名 電話 携帯 メール 住所 連絡先 郵便 マイナンバー 個人番号 电话 手机 手機 邮箱 郵箱 "
    "地址 住址 身份证 身分證 联系 聯絡 工号 工號 签名"
)
_PERSON = Keywords(
    "by who employee* emp staff worker* person* people victim* injured ip patient casualty reporter author observer "
    "witness* supervisor manager foreman lead leader owner assignee assigned responsible investigator inspector "
    "auditor approver reviewer preparer originator submitter contact driver operator technician engineer officer user "
    "dipendente lavoratore infortunato operatore operaio segnalante responsabile preposto testimon* autore "
    "compilatore da 者 社員 従業員 作業員 職員 上司 员工 員工 人员 人員 报告人 報告人 责任人 负责人 負責人 填报人 "
    "检查人 发现人 整改人 上报人 当事人 受伤人 记录人"
)
# As the head of the phrase, these name no identity: "Employee type", but not "Action owner".
_PERSON_ATTRIBUTE = Keywords(
    "type category class status role title occupation job function department dept part activity task count age "
    "gender experience injury injuries shift caused_by struck_by comment* action* report 区分 職種 部位 数 状況 类型 "
    "类别 工种 岗位 描述 经过"
)
_IMPERSONAL_PHRASE = Keywords(
    "type_of number_of what how why statement description describe narrative tipo mansione descrizione dichiarazione"
)
_NAME = Keywords("name* nome 名前 名字")
_PLACE_OR_THING = Keywords(
    "north south east west central main upper lower new plant site area line unit store warehouse workshop shop "
    "office room bay yard dock road park hall tank pump truck crane team crew day night near miss first aid lost time "
    "high low medium minor major other not no yes open closed gas oil water air steel power fire fall hand safety "
    "work tool equipment failure damage error injury ltd inc llc co spa srl nord sud est ovest"
)
_GIVEN_NAMES = Keywords(
    "james john robert michael david william richard joseph thomas peter paul mark daniel steve* chris* andrew tom "
    "bob mary patricia jennifer linda elizabeth susan sarah karen lisa emma jane alice anna maria laura jose juan "
    "carlos ahmed mohamm* giuseppe giovanni antonio mario luigi francesco marco luca paolo andrea giulia francesca"
)

_PERSONAL_VALUE = (
    r"(?i)[^\s@]@[\w-]+\.\w"  # e-mail
    r"|\d(?:[ ()./-]{0,2}\d){6}|^[a-z]{0,4}[ -]?\d{5,}[a-z]?$"  # telephone, tax or staff number; numeric date
    r"|\d{1,4}[/.年-]\d\d?[/.月-]\d|\d[ -][a-z]{3,9}[ -]\d{4}|[a-z]{3} \d\d?, \d{4}"  # other dates
    r"|\b[a-z]{6}\d\d[a-z]\d\d[a-z]\d{3}[a-z]\b"  # codice fiscale
    r"|^\d+\w?,? .*\b(?:street|st|road|rd|avenue|ave|lane|drive|blvd)\b|^(?:via|viale|piazza|corso) .*\d"
    r"|丁目|番地|[路街]\d+[号號]"
    r"|^(?:mr|mrs|ms|dr|sig|dott)\.? \w|(?:さん|氏|先生|女士)$"
)
_NAME_WORD = r"(?:[^\W\d_]{2,}(?:['’-][^\W\d_]+)*|[^\W\d_]['’][^\W\d_]+|[^\W\d_]\.)"
_LATIN_NAME = rf"{_NAME_WORD}(?:(?:,? |(?<=\.)){_NAME_WORD}){{1,2}}"
_CJK_NAME = (
    r"[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马朱胡郭何林罗郑梁谢宋唐"
    r"许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢][一-鿿]{1,2}"
    r"|(?:[一-鿿][藤田木本村山川野井口原島崎橋辺林水]|[森林原関])(?: ?[一-鿿ぁ-ゖ]{1,3})?"
    r"|[一-鿿]{1,3} [一-鿿ぁ-ゖ]{1,3}"
)


def normalize_header(name: str) -> str:
    """Return the lower-case words of `name` without accents or punctuation: `EventDate2` gives `event date 2`."""
    name = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", unicodedata.normalize("NFC", name))
    return " ".join(re.findall(r"[a-z]+|\d+|[^\W\d_a-z]+|#", name.casefold()))


def is_site_field(name: str) -> bool:
    """Return whether the field `name` says at which site a report was filed."""
    header = normalize_header(name)
    return _SITE.occur_in(header) and not _NOT_SITE.occur_in(header) and not is_personal_header(name)


def is_category_header(name: str) -> bool:
    header = normalize_header(name)
    return _SITE.occur_in(header) or _CATEGORY.occur_in(header)


def is_birth_header(name: str) -> bool:
    return _BIRTH.occur_in(normalize_header(name))


def is_personal_header(name: str) -> bool:
    header = normalize_header(name)
    if _BIRTH.occur_in(header) or _PERSONAL_DETAIL.occur_in(header):
        return True
    if _NAME.occur_in(header):
        return _PERSON.occur_in(header) or not is_category_header(name)
    return (
        _PERSON.occur_in(header) and not _PERSON_ATTRIBUTE.match_end(header) and not _IMPERSONAL_PHRASE.occur_in(header)
    )


def sample_values(values: Collection[str]) -> list[str]:
    """Return about `SAMPLE_SIZE` of the distinct `values`, whatever their order."""
    return sorted(values)[:: max(1, len(values) // SAMPLE_SIZE)]


def has_person_names(values: Collection[str]) -> bool:
    """Return whether most of the distinct `values` have the form of a person's name, or many hold a given name."""
    return sum(map(_has_name_form, values)) > 0.6 * len(values) or _get_given_name_share(values) > 0.2


def _has_name_form(value: str) -> bool:
    if len(value) > MAX_NAME_LENGTH or _PLACE_OR_THING.occur_in(normalize_header(value)) or is_category_header(value):
        return False
    value = unicodedata.normalize("NFKC", value)
    is_capitalized = all(word[0].isupper() for word in value.split())
    return bool(re.fullmatch(_CJK_NAME, value) or (is_capitalized and re.fullmatch(_LATIN_NAME, value)))


def _get_given_name_share(values: Collection[str]) -> float:
    names = [normalize_header(value) for value in values if len(value) <= MAX_NAME_LENGTH and len(value.split()) <= 3]
    return sum(_GIVEN_NAMES.occur_in(name) and not _PLACE_OR_THING.occur_in(name) for name in names) / len(values)


def select_category_fields(value_counts: Mapping[str, Mapping[str, int]]) -> set[str]:
    """Return the fields that may become `Value` nodes, given each field's number of reports for each value."""
    return {name for name, counts in value_counts.items() if counts and _is_category_field(name, counts)}


def _is_category_field(name: str, counts: Mapping[str, int]) -> bool:
    if is_personal_header(name) or max(map(len, counts)) > MAX_VALUE_LENGTH:
        return False
    has_category_header = is_category_header(name)
    is_near_unique = len(counts) > 0.5 * sum(counts.values())
    if is_near_unique and not (has_category_header and len(counts) <= SMALL_CATEGORY_SIZE):
        return False
    values = sample_values(counts)
    if _is_free_text(values, is_near_unique):
        return False
    # One e-mail address is a leak; the other patterns also match an occasional code.
    personal_values = [value for value in values if re.search(_PERSONAL_VALUE, unicodedata.normalize("NFKC", value))]
    if len(personal_values) > 0.2 * len(values) or any("@" in value for value in personal_values):
        return False
    # Sites and categories can have the form of a name: "Port Arthur", "Manual Handling".
    if has_category_header:
        return is_site_field(name) or _get_given_name_share(values) <= 0.5
    return not has_person_names(values)


def _is_free_text(values: list[str], is_near_unique: bool) -> bool:
    max_mean_length = MAX_MEAN_VALUE_LENGTH / 2 if is_near_unique else MAX_MEAN_VALUE_LENGTH
    sentence_count = sum(bool(re.search(r"\s[^\W\d]{4,}[.!?]$|。", value)) for value in values)
    return sum(map(len, values)) > max_mean_length * len(values) or sentence_count > 0.5 * len(values)
