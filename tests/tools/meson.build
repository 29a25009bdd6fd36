if not have_tool
  subdir_done()
endif

tool_with_test_model = executable('gst-vkupscale-with-test-model', 'known-models.c',
  dependencies: tool_without_models_dep)
hardware_encoder = shared_module('gsthardwareencoder', 'hardware-encoder.c',
  dependencies: [gst_dep, gst_video_dep])
tool_env = test_env
tool_env.set('VKF_TEST_HARDWARE_ENCODER', hardware_encoder.full_path())
tool_env.set('VKF_TEST_TOOL', tool.full_path())
tool_env.set('VKF_TEST_TOOL_WITH_TEST_MODEL', tool_with_test_model.full_path())

tool_tests = {}
if have_libavformat
  tool_tests += {'tool-video': files('test_video.py', 'test_streams.py')}
endif
if vips_dep.found()
  tool_tests += {'tool-pictures': files('test_pictures.py', 'test_folders.py')}
endif
if have_libavformat and vips_dep.found()
  tool_tests += {'tool-usage': files('test_stopping.py', 'test_models.py', 'test_usage.py')}
endif
foreach name, modules : tool_tests
  test(name, run_pytest, args: modules, env: tool_env, suite: 'tools',
    depends: [plugin, tool, tool_with_test_model, hardware_encoder], priority: 1, timeout: 900)
endforeach
