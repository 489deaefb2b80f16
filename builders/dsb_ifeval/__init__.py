"""DSB-IFEval: does a voice agent take the floor as its role implies?"""
