"""The speech that scenes are made of: sources of utterances, and the clips cut from them."""
