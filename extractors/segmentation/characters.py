"""Script ranges and closed classes of characters. The lists beyond the published rules are model-written."""

HAN = "々\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KATAKANA = "ァ-ヺーｦ-ﾟ"
HIRAGANA = "ぁ-ゖ"

# The neighbour-entropy method (docs/segmentation.md) never pairs these with another character.
STOP_CHARACTERS = frozenset("等及或")
NEGATIONS = frozenset("未不")

# Particles, prepositions, conjunctions, auxiliaries, adverbs, determiners and localisers.
FUNCTION_CHARACTERS = STOP_CHARACTERS | frozenset(
    "的地得了着之在于对向从往按与和并且而但把被将由以为因是有无没也都均已应须需要可能会再又还就才更较很太最"
    "其该此各每某这那第个内外上下中前后里旁时到至"
)
# Bound morphemes that derive a noun from a two-character word, as in 灭火 + 器.
NOUN_SUFFIXES = frozenset(
    "器机仪表计泵阀罐瓶桶箱柜盒架台炉灶灯锅管线带绳链网罩盖板栏梯门窗孔口池槽沟井塔车棚房间室库区场站厂店点道"
    "员工者人长证书单牌图卡册制法性度率量力期化式型剂液气油水物品料件具帽服鞋镜层面体头栓枪钩锁"
)

# A hiragana run that starts like this follows a complete word; any other is the inflection of the kanji before it.
PARTICLE_PATTERN = "(?:が(?![っらりるれし])|と(?![しすさ])|から|まで|より|など|[のをにはへでもや])"
