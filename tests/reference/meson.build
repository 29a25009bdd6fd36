reference_sources = files('ref-color.c', 'ref-remap.c', 'ref-render.c', 'ref-scale.c')
