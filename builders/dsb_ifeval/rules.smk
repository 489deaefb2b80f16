rule dsb_ifeval:
    name:
        "dsb-ifeval"
    input:
        released("dsb-ifeval"),
