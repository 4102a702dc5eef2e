"""The English and Russian words that the tokenizer's rules know by name.

An abbreviation listed in lower case matches in any case, and one with a capital only with one.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEADING = _words(
    """
    mr mrs ms messrs mme mlle dr drs prof Rev Hon Pres Gov Sen Rep Gen Col Maj capt Lt lieut sgt
    cpl pvt Adm cmdr Supt Insp Fr Mt Ste vs viz cf approx incl attn e.g i.e
    ул пер просп пл наб бул пос дер оз проф акад доц тов гр кн св ген полк кап лейт реж зам зав
    напр ср англ нем фр франц лат греч итал исп польск укр рус яп кит араб сокр букв ок прим
    тел кв корп стр рис табл гл пп илл изд ред сост авт т.е т.к т.н т.ч т.о и.о
    """
)
"""Abbreviations that stand before what they belong to, and so never end a sentence."""

TRAILING = _words(
    """
    etc др пр проч гг вв руб коп долл чел шт экз мин сек т.д т.п н.э
    """
)
"""Abbreviations that close a phrase: a capital after one starts a sentence."""

UNITS = _words("г в с м л ч р д к т п э см ст мм км кг обл тыс млн млрд трлн")
"""Abbreviations that close a phrase after a number (`1812 г.`), and else lead (`г. Тверь`)."""

OTHER = _words(
    """
    inc ltd corp Co bros dept univ assn Jr Sr esq st ave blvd Rd ft lb lbs oz hr hrs mins yr yrs
    vol vols pp ch chap eq ext tel ibid govt misc spp
    Jan feb Mar apr Jun jul aug sep sept oct nov dec Mon tue tues thu thur thurs fri
    Calif Fla Conn Mich Minn Tenn Ariz Colo
    янв февр фев апр авг сент окт нояб дек ед мн соч собр вып мл соотв наст
    """
)
"""Abbreviations after which only a word of `STARTERS` starts a sentence."""

BEFORE_NUMBERS = _words("no nos fig figs art sec para op ed est ca al min max род ум дом нач рук")
"""Words that are also abbreviations. Their stop ends a sentence only before a capital."""

BEFORE_NAMES = _words("I Я им")
"""Words that are also initials, or stand before them: `I. M. Pei`, `им. А. С. Пушкина`."""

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
