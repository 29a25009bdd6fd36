example_app_dep = dependency('gstreamer-app-1.0', version: gst_version,
  required: get_option('examples'))
if example_app_dep.found()
  read_tensors = executable('read-tensors', 'read-tensors.c',
    dependencies: [gst_dep, example_app_dep])
endif
