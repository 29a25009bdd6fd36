sources += files(
  'architectures.c',
  'builder.c',
  'compact.c',
  'dysample.c',
  'esrgan.c',
  'modules.c',
  'plksr.c',
  'real-cugan.c',
  'span.c',
)
