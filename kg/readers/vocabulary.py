"""What a column header says about its column, in English, Italian, Japanese and Chinese."""

from enum import IntEnum

from kg.categories import Keywords, is_birth_header, is_category_header, is_personal_header, normalize_header

_EVENT = Keywords(
    "incident accident event occur* happened injury observation observed near_miss local evento incidente infortunio "
    "accadimento 発生 災害 事故 被災 发生 發生 事发 事件 发现 隐患 ヒヤリハット"
)
_RECORD = Keywords(
    "report rpt case record document doc ticket claim log entry hazard finding safety unique segnalazione pratica "
    "rapporto scheda 報告 管理 整理 事例 受付 案件 报告 记录 案例"
)
_FILLER = Keywords("of the a and full brief short long detailed final di del della dell e breve の 書")
_ID = Keywords("id oid uid uuid guid acn identifier ref reference identificativo protocollo 编号 編號 单号")
_NUMBER = Keywords("no nr n num number # key serial sl s numero codice progressivo 番号 連番 通番 序号 序號")

_NARRATIVE = Keywords(
    "narrative* narr description* desc descr describe text what_happened story statement account circumstances "
    "descrizione dinamica testo racconto accaduto descripcion beschreibung 状況 内容 內容 本文 経緯 経過 正文 经过 "
    "經過 描述 情况 情況 文本"
)
_SUMMARY = Keywords("summary abstract synopsis sintesi riassunto sommario 概要 概況 要約 摘要 概述 简述 简介")
_DETAIL = Keywords(
    "detail* body content observation* finding* comment* remark* note* dettagli* osservazion* commenti 詳細 備考 详情 "
    "备注 说明 説明 问题"
)
_CAUSE = Keywords("cause* why reason* causa 原因 要因")
_RESPONSE = Keywords(
    "action* measure* countermeasure* corrective preventive remed* recommendation* lesson* consequence* response "
    "azion* misur* provvediment* conseguenz* 対策 改善 是正 再発防止 措置 処置 対応 教訓 措施 对策 對策 整改 建议 "
    "教训 后果"
)
_CODE = Keywords("code* category type class* codice categoria tipo コード 区分 分類 代码 类别 类型")
_LABEL = Keywords(
    "title subject headline keyword* tags url link path file titolo oggetto タイトル 件名 表題 标题 標題 名称 关键词"
)

_DATE = Keywords("date* dt timestamp when data giorno fecha datum 日付 日時 年月日 日期 时间 時間 日")
_REPORTING = Keywords("report* received creat* submi* enter* logged segnalazione 報告 受付 登録 报告 上报 填报")
_NOT_EVENT_DATE = Keywords(
    "hire* hiring employment joined due target deadline clos* complet* updat* modified as_of export* print* expir* "
    "review* approv* return* repair* install* maintenance training action assunzione scadenza chiusura 入社 期限 完了 "
    "更新 入职 完成 整改"
)
_DATE_PARTS = {
    name: names[0]
    for names in (("year", "anno", "年"), ("month", "mese", "月"), ("day", "giorno", "日"))
    for name in names
}
_DICTIONARY = Keywords("field_name column_name variable data_type nome_campo 項目名 字段")


class TextRole(IntEnum):
    """How strongly a header says that its column is the narrative."""

    LABEL = 0
    UNKNOWN = 1
    RESPONSE = 2
    CAUSE = 3
    DETAIL = 4
    SUMMARY = 5
    NARRATIVE = 6


class IdRank(IntEnum):
    """How strongly a header says that its column holds the report's id."""

    NONE = 0  # `Site ID`
    NUMBER = 1  # A bare `No.`, which may only count rows.
    ID = 2  # `ID`, `Report No.`


class DateRank(IntEnum):
    """How strongly a header says that its column holds the date of the event."""

    NONE = 0  # `Date of birth`, `Due date`
    UNKNOWN = 1
    REPORTED = 2  # `Date reported`
    DATE = 3  # `Date`
    EVENT = 4  # `Incident date`


def get_text_role(name: str) -> TextRole:
    header = normalize_header(name)
    # The first match wins: a `Cause description` is a cause, and a `Cause code` is not text.
    for role, keywords in (
        (TextRole.LABEL, _CODE),
        (TextRole.CAUSE, _CAUSE),
        (TextRole.RESPONSE, _RESPONSE),
        (TextRole.NARRATIVE, _NARRATIVE),
        (TextRole.SUMMARY, _SUMMARY),
        (TextRole.DETAIL, _DETAIL),
        (TextRole.LABEL, _LABEL),
    ):
        if keywords.occur_in(header):
            return role
    return TextRole.UNKNOWN


def get_id_rank(name: str) -> IdRank:
    header = normalize_header(name)
    subject = _remove_qualifiers(header)
    if not subject or _NUMBER.remove_from(_ID.remove_from(subject)) or " of " in header:
        return IdRank.NONE
    return IdRank.ID if subject != header or _ID.occur_in(subject) else IdRank.NUMBER


def get_date_rank(name: str) -> DateRank:
    header = normalize_header(name)
    if is_birth_header(name) or _NOT_EVENT_DATE.occur_in(header):
        return DateRank.NONE
    if _REPORTING.occur_in(header):
        return DateRank.REPORTED
    if _EVENT.occur_in(header):
        return DateRank.EVENT
    return DateRank.DATE if _DATE.occur_in(header) else DateRank.UNKNOWN


def get_date_part(name: str) -> str | None:
    """Return "year", "month" or "day" if the column `name` holds that part of the event's date."""
    return _DATE_PARTS.get(_remove_qualifiers(normalize_header(name)))


def is_date_header(name: str) -> bool:
    return _DATE.occur_in(normalize_header(name))


def is_dictionary_header(name: str) -> bool:
    return _DICTIONARY.occur_in(normalize_header(name))


def is_narrative_header(name: str) -> bool:
    """Return whether `name` has no word but those that name a narrative, as `Description of incident`."""
    subject = _remove_qualifiers(normalize_header(name).replace("what happened", "text"))
    return bool(subject) and not _SUMMARY.remove_from(_NARRATIVE.remove_from(subject))


def is_known_header(name: str) -> bool:
    return (
        get_text_role(name) != TextRole.UNKNOWN
        or get_id_rank(name) != IdRank.NONE
        or is_date_header(name)
        or is_category_header(name)
        or is_personal_header(name)
    )


def _remove_qualifiers(header: str) -> str:
    return _FILLER.remove_from(_RECORD.remove_from(_EVENT.remove_from(header)))
