# These tests run only in CI's stage `windows`, which builds the DLL that they need.
if can_load_plugin
  test('windows', run_pytest, args: files('test_windows.py'), env: test_env, depends: plugin,
    suite: 'cross', timeout: 900)
endif
