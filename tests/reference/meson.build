reference_sources = []
