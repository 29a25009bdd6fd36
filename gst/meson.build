plugin = []
