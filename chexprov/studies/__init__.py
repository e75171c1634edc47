"""Studies on the evaluated images: further steps, on the same metrics and resamples."""
