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
PREPOSITIONS = _set("At On In To Off Down Up Near From By Of And The")
ABBREVIATIONS = _table(
    "etc et cetera, ave avenue, rd road, blvd boulevard, hwy highway, jr junior, sr senior,"
    "dept department, appt appointment, ok okay, o.k okay, w/ with, w/o without, ph.d P H D,"
    "phd P H D, 24/7 twenty four seven, 9/11 nine eleven, and/or and or"
)
# These are also words or names, so they count only with a number after them.
BEFORE_NUMBER = _table(
    "apt apartment, ext extension, rm room, jan january, feb february, mar march, apr april,"
    "jun june, jul july, aug august, sep september, sept september, oct october, nov november,"
    "dec december"
)
# Long numbers after these are labels, and are read digit by digit.
LABELS = _set("code pin zip extension ext number room rm flight ending account policy id dial")

# Singular forms; "+" marks where the plural's s goes.
UNITS = _table(
    "mg milligram+, mcg microgram+, μg microgram+, kg kilogram+, ml milliliter+, dl deciliter+,"
    "km kilometer+, cm centimeter+, lb pound+, lbs pound+, oz ounce+, tsp teaspoon+,"
    "tbsp tablespoon+, mph mile+ per hour, kph kilometer+ per hour, bpm beat+ per minute,"
    "mmhg millimeter+ of mercury, mmol millimole+, kcal kilocalorie+, hr hour+, hrs hour+,"
    "kwh kilowatt hour+, kw kilowatt+, khz kilohertz, hz hertz, ft feet"
)
# These mean something else unless a number, or "per", comes before them. Case counts.
UNITS_AFTER_NUMBER = _table(
    "g gram+, L liter+, mm millimeter+, ms millisecond+, min minute+, mins minute+, sec second+,"
    "secs second+, mi mile+, yr year+, yrs year+, GB gigabyte+, MB megabyte+, dB decibel+"
)
# In "2m" or "3h" these may be variables; in "2 m" and "km/h" they are not.
UNITS_APART = _table("m meter+, h hour+, s second+")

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
VULGAR_FRACTIONS = _table("½ 1/2, ⅓ 1/3, ⅔ 2/3, ¼ 1/4, ¾ 3/4, ⅛ 1/8")

# Capitals are spelled out up to three letters and said as a word beyond, but for these.
CAPITAL_WORDS = _set(
    "NO NOT YES NOW THE AND BUT YOU ALL ANY ARE WAS HE SHE HER HIM HIS MY ME WE SO DO DID GO IS "
    "IN ON OF OFF OUT UP TO TOO TWO ONE SIX TEN WHY HOW WHO HEY OH BIG BAD HOT RUN GET CAN HAS "
    "HAD OUR OWN NEW OLD WAY WOW PIN ZIP GAS CAT MOM DAD"
)
INITIALISMS = _set("ADHD COPD UCLA YMCA NAACP HDMI USDA OECD ASAP NYPD LAPD")

# Any stretched spelling of a hum, and the one word that stands for it.
HUMS = {r"m+-?h+m+": "mhm", r"h+m+": "hmm", r"mm+": "mm", r"u+h+": "uh", r"u+h*m+": "um"}
