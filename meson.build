project('gst-vkfilters', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
is_windows = host_machine.system() == 'windows'
add_project_arguments(
  cc.get_supported_arguments('-Wno-unused-parameter', '-Wno-missing-field-initializers',
    '-Wmissing-prototypes', '-Wshadow', '-Wvla'),
  language: 'c')

glib_dep = dependency('glib-2.0', version: '>= 2.68')
gst_version = '>= 1.22'
gst_dep = dependency('gstreamer-1.0', version: gst_version)
gst_base_dep = dependency('gstreamer-base-1.0', version: gst_version)
gst_video_dep = dependency('gstreamer-video-1.0', version: gst_version)
vulkan_dep = dependency('vulkan', version: '>= 1.2')
vulkan_loader_version = vulkan_dep.version()
if get_option('vulkan-headers') != ''
  vulkan_dep = declare_dependency(dependencies: vulkan_dep,
    compile_args: '-I' + get_option('vulkan-headers'))
endif
threads_dep = is_windows ? [] : dependency('threads')
math_dep = cc.find_library('m', required: false)
protobuf_dep = dependency('libprotobuf-c', required: get_option('onnx'))
protoc = find_program('protoc-c', required: get_option('onnx'))
have_onnx = protobuf_dep.found() and protoc.found()
archive_dep = dependency('libarchive', version: '>= 3.4', required: get_option('pytorch-zip'))
json_dep = dependency('json-glib-1.0', version: '>= 1.6', required: get_option('safetensors'))
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24',
  required: get_option('analytics'))

# OpenGL and CUDA share memory with Vulkan through file descriptors.
has_fds = host_machine.system() not in ['windows', 'darwin']
gl_dep = dependency('gstreamer-gl-1.0', version: gst_version,
  required: get_option('gl').require(has_fds))
# OpenGL's own headers, without its library: all calls go through a context.
gl_headers_dep = dependency('gstreamer-gl-prototypes-1.0', required: get_option('gl'))
have_gl = gl_dep.found() and gl_headers_dep.found()
gl_deps = [gl_dep, gl_headers_dep.partial_dependency(compile_args: true, includes: true)]
dmabuf_dep = dependency('gstreamer-allocators-1.0', version: gst_version,
  required: get_option('dmabuf').require(host_machine.system() == 'linux'))

gst_vulkan_dep = dependency('gstreamer-vulkan-1.0', version: '>= 1.24',
  required: get_option('vulkan-memory'))

gst_cuda_dep = dependency('gstreamer-cuda-1.0', version: '>= 1.26',
  required: get_option('cuda').require(has_fds))
cuda_args = ['-DGST_USE_UNSTABLE_API', '-idirafter', get_option('cuda-headers')]
have_cuda = gst_cuda_dep.found() and cc.check_header('gst/cuda/gstcuda.h', args: cuda_args,
  dependencies: gst_cuda_dep, required: get_option('cuda'))
cuda_deps = [gst_cuda_dep, dependency('gmodule-no-export-2.0', required: have_cuda),
  declare_dependency(compile_args: cuda_args)]

# Only the program gst-vkupscale links these. It is built if it can do video or pictures.
tools = get_option('tools')
tool_app_dep = dependency('gstreamer-app-1.0', version: gst_version, required: tools)
tool_gio_dep = dependency('gio-2.0', required: tools)
can_build_tool = tool_app_dep.found() and tool_gio_dep.found()
vips_dep = dependency('vips', version: '>= 8.14', include_type: 'system',
  required: get_option('libvips').require(can_build_tool))
libav_deps = []
have_libavformat = true
foreach name, version : {'libavformat': '59.27', 'libavcodec': '59.37', 'libavutil': '57.28',
    'libswresample': '4.7'}
  libav_deps += dependency(name, version: '>= ' + version,
    required: get_option('libavformat').require(can_build_tool))
  have_libavformat = have_libavformat and libav_deps[-1].found()
endforeach
have_tool = tools.require(have_libavformat or vips_dep.found(),
  error_message: 'gst-vkupscale needs libavformat or libvips').allowed()

subdir('shaders')
subdir('gst')
if have_tool
  subdir('gst/tools')
endif
summary({
  'ONNX models': have_onnx,
  'PyTorch zip files': archive_dep.found(),
  'safetensors files': json_dep.found(),
  'Cooperative matrices': have_matrices,
  'Analytics metas': analytics_dep.found(),
  'CUDA memory': have_cuda,
  'OpenGL memory': have_gl,
  'Vulkan images': gst_vulkan_dep.found(),
  'dma-bufs': dmabuf_dep.found(),
  'gst-vkupscale for video': have_libavformat,
  'gst-vkupscale for pictures': vips_dep.found(),
}, bool_yn: true)

# For projects that take this one as a subproject, in the way of GStreamer's own modules.
plugin_dep = declare_dependency(link_with: plugin, variables: {'full_path': plugin.full_path()})
meson.override_dependency('gstvkfilters', plugin_dep)
gst_plugins = [plugin_dep]

if get_option('default_library') != 'shared'
  import('pkgconfig').generate(plugin,
    description: 'GStreamer video and tensor filters that run on Vulkan',
    libraries: plugin_deps,
    install_dir: get_option('libdir') / 'gstreamer-1.0' / 'pkgconfig')
endif

# The tests use Linux's interfaces.
if get_option('tests').require(host_machine.system() == 'linux').allowed()
  subdir('tests')
endif
if not get_option('examples').disabled()
  subdir('docs/examples')
endif
