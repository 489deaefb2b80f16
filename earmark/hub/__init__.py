"""The Hugging Face Hub: publishing to it, and verifying against it."""
