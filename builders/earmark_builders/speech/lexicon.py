"""How abbreviations, units and symbols are said in American English."""


def _table(text: str) -> dict[str, str]:
    pairs = (entry.split(maxsplit=1) for entry in text.split(","))
    return {written: spoken.strip() for written, spoken in pairs}


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


MONTHS = tuple(
    _table(
        "1 january, 2 february, 3 march, 4 april, 5 may, 6 june, 7 july, 8 august, 9 september,"
        "10 october, 11 november, 12 december"
    ).values()
)

# These stand before what they describe, so their full stop ends no sentence.
TITLES = _table(
    "mr mister, mrs missus, ms miz, dr doctor, st saint, prof professor, sgt sergeant,"
    "capt captain, lt lieutenant, mt mount, vs versus, e.g for example, i.e that is,"
    "approx approximately"
)
STREETS = _table("dr drive, st street")
# These are also words, so they count only with a full stop and a name after them.
BEFORE_NAME = _table(
    "Gen general, Col colonel, Maj major, Rev reverend, Gov governor, Sen senator, Fr father,"
    "Rep representative, Pres president, Hon honorable, Ft fort"
)
SAINTS = _set(
    "andrew anne anthony augustine bernard catherine francis george helen james john joseph jude "
    "lawrence louis lucia luke mark martin mary michael nicholas patrick paul peter petersburg "
    "thomas valentine vincent"
)
PREPOSITIONS = _set("At On In To Off Down Up Near From By Of And The")
ABBREVIATIONS = _table(
    "etc et cetera, ave avenue, rd road, blvd boulevard, hwy highway, jr junior, sr senior,"
    "dept department, appt appointment, ok okay, o.k okay, w/ with, w/o without, ph.d P H D,"
    "phd P H D, 24/7 twenty four seven, 9/11 nine eleven, and/or and or, ltd limited,"
    "inc incorporated, pkwy parkway, tue tuesday, tues tuesday, thu thursday, thurs thursday,"
    "fri friday, wwi world war one, wwii world war two, ww1 world war one, ww2 world war two,"
    "n/a N A, c/o care of, 401k four oh one K"
)
# These are also words or names, so they count only with a number after them.
BEFORE_NUMBER = _table(
    "apt apartment, ext extension, rm room, jan january, feb february, mar march, apr april,"
    "jun june, jul july, aug august, sep september, sept september, oct october, nov november,"
    "dec december, fig figure, vol volume, ch chapter, pp pages, pg page, ste suite, rte route"
)
# Long numbers after these are labels, and are read digit by digit.
LABELS = _set("code pin zip extension ext number room rm flight ending account policy id dial")

# Singular forms; "+" marks where the plural's s goes.
UNITS = _table(
    "mg milligram+, mcg microgram+, μg microgram+, kg kilogram+, ml milliliter+, dl deciliter+,"
    "km kilometer+, cm centimeter+, lb pound+, lbs pound+, oz ounce+, tsp teaspoon+,"
    "tbsp tablespoon+, mph mile+ per hour, kph kilometer+ per hour, bpm beat+ per minute,"
    "mmhg millimeter+ of mercury, mmol millimole+, kcal kilocalorie+, hr hour+, hrs hour+,"
    "kwh kilowatt hour+, kw kilowatt+, khz kilohertz, hz hertz, ft feet, mhz megahertz,"
    "ghz gigahertz"
)
# These mean something else unless a number, or "per", comes before them. Case counts.
UNITS_AFTER_NUMBER = _table(
    "g gram+, L liter+, mm millimeter+, ms millisecond+, min minute+, mins minute+, sec second+,"
    "secs second+, mi mile+, yr year+, yrs year+, GB gigabyte+, MB megabyte+, dB decibel+,"
    "TB terabyte+, kB kilobyte+, KB kilobyte+, nm nanometer+, mV millivolt+, mA milliamp+,"
    "yd yard+, yds yard+, qt quart+, gal gallon+, wk week+, wks week+, sq square, cc C C,"
    "rpm R P M, mpg mile+ per gallon"
)
# In "2m" or "3h" these may be variables; in "2 m" and "km/h" they are not.
UNITS_APART = _table("m meter+, h hour+, s second+")
MEASURES = _set(
    "% ° percent people feet foot inch inche yard mile meter metre kilometer centimeter millimeter "
    "gram milligram microgram kilogram kilo pound ounce ton liter litre milliliter gallon quart "
    "pint cup teaspoon tablespoon tablet calorie unit degree dollar cent euro second minute hour "
    "day week month year time acre volt watt hertz page word step point"
)

BEFORE_YEAR = _set("since until till year circa during ad a.d early mid late born died dated")
BEFORE_YEAR_OR_COUNT = _set("in the of by from before after between through")
BEFORE_DECADE = _set("the my your his her our their early mid late low high upper lower and or to")
BEFORE_DATE = _set("on by due until till since before after from through dated born date starting")
AFTER_FRACTION = _set("a an the as full empty")
RATIOS = _set("ratio odds dilution scale")

# Words before a Roman numeral. Those of the second set also take letters: "Type X", "Section CD".
NUMBERED = _set(
    "chapter ch act scene volume vol book canto psalm article title bowl episode war vatican"
)
NUMBERED_OR_LETTERED = _set(
    "part parts section appendix table figure fig type stage phase grade class level category "
    "tier division schedule factor round unit lead"
)
CROWNS = _set("king queen pope emperor empress tsar czar kaiser prince sultan pharaoh")
RULERS = _set(
    "alexander alfonso benedict boniface catherine charles clement constantine edward elizabeth "
    "ferdinand francis frederick george gregory gustav henry innocent ivan james john leo leopold "
    "louis mary napoleon nicholas otto paul peter philip pius ptolemy ramesses ramses richard "
    "urban wilhelm william"
)
# The pronoun "I" is not followed by the first set, nor the numeral by the second.
AFTER_NUMERAL = _set(
    "of is has and or in on at to we diabetes cancer trial trials study error errors clinical"
)
AFTER_PRONOUN = _set("am have think know need want feel guess mean hope do don't")
TELLING = _set("tell tells told telling promise promised assured ask asked showed thanks hi hey")
BEFORE_INTRAVENOUS = _set("an the my your his her their this that no one start give")
AFTER_INTRAVENOUS = _set(
    "drip fluid line bag pole push infusion access antibiotic drug therapy site dose medication"
)

CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "penny"), "€": ("euro", "cent")}
SCALES = _set("thousand million billion trillion")
SCALE_LETTERS = _table("k thousand, m million, b billion, bn billion")

OPERATORS = _table(
    "+ plus, \N{MINUS SIGN} minus, \N{MULTIPLICATION SIGN} times, * times, · times, ÷ divided by,"
    "= equals, ≠ is not equal to, != is not equal to, ≈ is about, < is less than,"
    "> is greater than, ≤ is less than or equal to, <= is less than or equal to,"
    "≥ is greater than or equal to, >= is greater than or equal to, ± plus or minus"
)
SYMBOLS = OPERATORS | _table(
    "% percent, & and, @ at, # number, ~ about, ² squared, ³ cubed, ^ to the power of,"
    "√ the square root of, π pi, θ theta, ∞ infinity, ¢ cents"
)
VULGAR_FRACTIONS = "½⅓⅔¼¾⅛⅜⅝⅞"

# Capitals are spelled out up to three letters and said as a word beyond, but for these.
CAPITAL_WORDS = _set(
    "NO NOT YES NOW THE AND BUT YOU ALL ANY ARE WAS HE SHE HER HIM HIS MY ME WE SO DO DID GO IS "
    "IN ON OF OFF OUT UP TO TOO TWO ONE SIX TEN WHY HOW WHO HEY OH BIG BAD HOT RUN GET CAN HAS "
    "HAD OUR OWN NEW OLD WAY WOW PIN ZIP GAS CAT MOM DAD MIX"
)
INITIALISMS = _set("ADHD COPD UCLA YMCA NAACP HDMI USDA OECD ASAP NYPD LAPD")

# Any stretched spelling of a hum, and the one word that stands for it.
HUMS = {r"m+-?h+m+": "mhm", r"h+m+": "hmm", r"mm+": "mm", r"u+h+": "uh", r"u+h*m+": "um"}
