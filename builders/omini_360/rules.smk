rule omini_360:
    name:
        "omini-360"
    input:
        released("omini-360"),
