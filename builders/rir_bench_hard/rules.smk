rule rir_bench_hard:
    name:
        "rir-bench-hard"
    input:
        released("rir-bench-hard"),
