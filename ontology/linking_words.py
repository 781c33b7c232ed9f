"""Word lists for the term linker, in English, Japanese, Chinese and Italian. All entries are normalised."""

import re


def _parse_words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Articles and possessives, which never change what a term denotes.
IGNORED_WORDS = _parse_words("a an the his her their its il lo la gli le un uno una alla allo ai alle si")
ITALIAN_GENITIVES = _parse_words("d del dello della dell dei degli delle")
ITALIAN_PREPOSITIONS = _parse_words("di da dal dalla dall per con su sul sulla nel nella senza")
ENGLISH_PREPOSITIONS = _parse_words("of for with on in at from to near by under")
NEGATIONS = _parse_words("no non not without anti senza")
# 防 means "against", except in 消防 (firefighting).
CJK_NEGATION_PATTERN = re.compile("(?:[未无無不非耐]|(?<!消)防)$")
CONJUNCTION_PATTERN = re.compile(r" (?:and|or|e|ed|o|&) |[,;、・和与及或]び?")

# In "section of pipe" the concept is that of the second noun.
PARTITIVES = _parse_words(
    "piece section length sheet part portion segment stack pile bundle roll set pair group chunk stick slab "
    "tip top side end bottom base pezzo tratto parte sezione porzione punta"
)
# Heads too ambiguous to overrule the entity type: a flange face is no working face.
POLYSEMOUS_HEADS = _parse_words(
    "face branch stack pile sheet rail hold bank station terminal cover plan test sign signal shoulder rib field "
    "drain well step unit line ponte piano massa"
)
# Characters that end many compounds of another meaning: 磁石 is no rock, and 冲床 is no floor.
AMBIGUOUS_CJK_HEADS = _parse_words("石 床 木 布 线 炎 机 体 金 子 目 口 头 角 面 纸 草 海 川 地 场 場 人")
# Characters that are safe as a head even when the entity type is unknown.
UNAMBIGUOUS_CJK_HEADS = _parse_words("泵 阀 罐 炉 梯")

# Words that name the state of a substance, not another substance: chlorine gas is chlorine.
SUBSTANCE_FORM_WORDS = _parse_words(
    "gas vapor vapour vapors vapours fumes mist liquid solution fuel refrigerant vapori vapore soluzione fumi "
    "ガス 蒸気 液 溶液 水溶液 冷媒 气 气体 蒸气 溶液 液体"
)
# Words that add nothing to the name of an activity or an event.
PROCESS_FORM_WORDS = _parse_words(
    "work works operation operations activity activities process job task incident accident event "
    "lavori lavoro operazione operazioni attività fase "
    "作業 操作 工程 工事 処置 業務 事故 発生 作业 工作 施工 现象 中 時"
)
# Words that add nothing to the name of an object or a location.
OBJECT_FORM_WORDS = _parse_words(
    "assembly unit system section piece body device "
    "本体 部 部分 類 等 内 上 付近 装置 設備 システム 系统 设备 设施 处 里"
)

# The only modifiers that leave the identity of a substance unchanged. Any other may name a different compound:
# sodium chloride is not chloride, and 硫化水素 is not 水素.
SUBSTANCE_MODIFIERS = _parse_words(
    "liquid liquefied gaseous compressed pressurized pressurised hot cold warm high low pressure dry wet pure "
    "anhydrous aqueous concentrated dilute diluted residual raw waste spent used fresh crude molten sour sweet "
    "commercial industrial unleaded refrigerated cryogenic leaked spilled released burning flammable toxic "
    "liquido liquida liquefatto gassoso gassosa compresso compressa caldo calda freddo fredda puro pura anidro anidra "
    "concentrato concentrata diluito diluita residuo residua"
)
CJK_SUBSTANCE_MODIFIER_PATTERN = re.compile(
    "(?:液化|液体|液状|液态|液|气态|圧縮|压缩|高圧|低圧|高压|低压|高温|低温|残留|残存|残余|原料|冷媒|無水|无水|"
    "高純度|高纯|濃|浓|希|稀|廃|废|粗|循環|循环|工業用|工业|の)+"
)
# Classes of substances whose name stays true under any modifier: gear oil is an oil.
SUBSTANCE_CLASS_IDS = _parse_words(
    "acid adhesive air brine catalyst cleaning_agent condensate coolant cooling_water crude_oil dust exhaust_gas "
    "explosive fuel fuel_gas fuel_oil fume grease hydraulic_oil lubricating_oil oil paint pesticide polymer "
    "refrigerant resin sludge smoke solvent steam vapor wastewater water"
)
