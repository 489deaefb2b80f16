"""What every recipe runs on: config, stages, gates, receipts and promotion."""
