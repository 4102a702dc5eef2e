"""The English and Russian words that the tokenizer's rules know by name.

An abbreviation listed in lower case matches in any case, and one with a capital only with one.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEADING = _words(
    """
    mr mrs Ms messrs mme mlle dr drs prof Rev Hon Pres Gov Sen Rep Gen Col Maj capt Lt lieut sgt
    cpl pvt Adm cmdr Supt Insp Fr Mt Ste vs viz cf approx incl attn e.g i.e p.s
    ул пер просп пл наб бул пос дер оз проф акад доц тов гр кн св свт прп лейт реж зав напр ср
    англ фр франц лат греч итал исп польск укр белор рус русск яп ивр венг чеш норв нидерл арм каз
    санскр сокр урожд прим примеч кв корп стр табл гл пп илл изд ред сост авт т.е т.к т.н т.ч т.о
    и.о
    """
)
"""Abbreviations that stand before what they belong to, and so never end a sentence."""

TRAILING = _words("etc др пр проч гг вв руб коп долл чел шт экз сек т.д т.п н.э")
"""Abbreviations that close a phrase: a capital after one starts a sentence."""

UNITS = _words("г в с м л ч р д к т п э см ст мм км кг мл обл губ тыс млн млрд трлн куб")
"""Abbreviations that close a phrase after a number (`1812 г.`), and else lead (`г. Тверь`)."""

OTHER = _words(
    """
    inc ltd corp Co bros dept univ assn Jr Sr esq st ave blvd Rd ft lb lbs oz hr hrs mins yr yrs
    vol vols pp ch eq ext tel ibid govt misc spp Jan feb Mar apr Jun jul aug sep sept oct nov dec
    Mon tue tues thu thur thurs fri Calif Fla Conn Mich Minn Tenn Ariz Colo
    янв февр фев апр авг сент окт нояб дек ед мн соч собр вып соотв эл гос юр физ хим биол техн
    экон геогр филол рожд неизв прибл макс отд совр устар разг
    """
)
"""Abbreviations after which only a word of `STARTERS` starts a sentence."""

ALSO_ENGLISH = _words("no nos fig figs art sec chap para op ed est ca al min max")
"""Words that are also abbreviations. Their stop ends no sentence before a number or lower case."""

ALSO_RUSSIAN = _words(
    """
    род ум нач рук рис тел букв ок зам полк кап ген мин кол мед мат ист муз лит наст нем кит араб
    швед порт груз тур перс фин дат
    """
)
"""The same in Russian, where a foreign name may follow too: `нем. Berlin`."""

ALSO_INITIALS = _words("I Я")
"""Words that are initials before another initial: `I. M. Pei`."""

NAMED_AFTER = "им"
"""A pronoun, and the abbreviation in `театр им. Чехова`."""

STARTERS = _words(
    """
    A An The This That These Those There Here It Its He She We They You I His Her Our Their My
    Your But And Or So Yet If When While Although Though Because Since As After Before However
    Then Now Thus Also In On At For From With By To What Why How Who Where Which Is Are Was Were
    Did Does Please Thanks Thank Let Some Many Most All Each Both Not Yes
    Он Она Оно Они Мы Вы Ты Я Его Её Ее Их Ему Ей Это Этот Эта Эти Тот Там Тут Здесь Так Такой
    Но А И Да Нет Не Ни Если Когда Хотя Однако Затем Потом Тогда Теперь Также Поэтому Кроме
    После Позже В Во На По При С Со К У Из За От До Для О Об Что Как Кто Где Почему Вот Все Всё
    """
)
"""Words that take a capital only to open a sentence."""

ELISIONS = _words("em tis twas twere twill til")
"""Words that begin with an apostrophe."""

NOT_NUMERALS = _words("CC CD CI CLI CM CV DC DI DIV LI MC MD MI MIX ML MM XL xi")
"""Well-formed Roman numerals that are more often something else."""

NOT_ZONES = _words("md mov ps py sh so zip")
"""Top-level domains that more often end the name of a file."""

WITH_ROLES = (*STARTERS, *ALSO_ENGLISH, *ALSO_RUSSIAN, *ALSO_INITIALS, NAMED_AFTER)
"""The words without a stop that play a part of their own in ending a sentence."""
