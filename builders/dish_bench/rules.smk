rule dish_bench:
    name:
        "dish-bench"
    input:
        released("dish-bench"),
