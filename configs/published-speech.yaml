# The speech engines of the published protocols. They need `pip install '.[xtts]'`, and
# COQUI_TOS_AGREED=1 in the environment. A release built with them is non-commercial.
speech:
  voice: xtts
  aligner: mms_fa
