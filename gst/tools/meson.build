# The program reaches the elements only through GStreamer's API, so it does not link the plugin.
tool_deps = [gst_dep, gst_video_dep, tool_app_dep, tool_gio_dep, math_dep]
tool_sources = files(
  'console.c',
  'download.c',
  'files.c',
  'interrupt.c',
  'jobs.c',
  'main.c',
  'models.c',
  'options.c',
  'pipeline.c',
  'staged-file.c',
  'upscaler.c',
)
if vips_dep.found()
  tool_sources += files(
    'pictures/batch.c',
    'pictures/picture.c',
    'pictures/png-chunks.c',
    'pictures/save.c',
    'pictures/tiff-exif.c',
  )
  tool_deps += vips_dep
endif
if have_libavformat
  tool_sources += files(
    'video/audio-converter.c',
    'video/av-helpers.c',
    'video/containers.c',
    'video/encoder.c',
    'video/frame-times.c',
    'video/input.c',
    'video/output.c',
    'video/stream-caps.c',
    'video/track.c',
    'video/transcode.c',
    'video/video-pipeline.c',
  )
  tool_deps += libav_deps
endif

# The tests link the same code with another table of models.
tool_without_models_dep = declare_dependency(
  link_whole: static_library('vkupscale-tool', tool_sources,
    include_directories: include_directories('..'),
    dependencies: tool_deps),
  include_directories: include_directories('..'),
  dependencies: tool_deps)
tool = executable('gst-vkupscale', 'known-models.c',
  dependencies: tool_without_models_dep,
  install: true)
install_man(meson.project_source_root() / 'docs' / 'gst-vkupscale.1')
