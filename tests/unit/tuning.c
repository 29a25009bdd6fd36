/* SPDX-License-Identifier: LGPL-2.1-or-later
 * Tests which performance parameters are chosen for various devices.
 */
#include "gpu/tuning.h"
#include "common/test-suite.h"

#define GPU VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
#define NVIDIA GPU, VK_DRIVER_ID_NVIDIA_PROPRIETARY, VKF_VENDOR_NVIDIA
#define AMD GPU, VK_DRIVER_ID_AMD_PROPRIETARY, VKF_VENDOR_AMD

/* tests/drivers checks the choice on Mesa's drivers. */
static const struct {
  const gchar *name;
  VkfDeviceIdentity identity;
  const gchar *variable, *tuning;
} cases[] = {
  { "GTX 1060", { NVIDIA, 0x1c03, 32 }, "", "nvidia-pascal" },
  { "GT 1030", { NVIDIA, 0x1d01, 32 }, "", "nvidia-pascal" },
  { "Titan V", { NVIDIA, 0x1d81, 32 }, "", "nvidia" },
  { "GTX 1660", { NVIDIA, 0x2184, 32 }, "", "nvidia" },
  { "RX 580", { AMD, 0x67df, 64 }, "", "amd-gcn" },
  { "RX 6800", { AMD, 0x73bf, 32 }, "", "amd-rdna" },
  { "Adreno", { GPU, VK_DRIVER_ID_QUALCOMM_PROPRIETARY, 0x5143, 0, 64 }, "", "intel" },
  { "lavapipe", { VK_PHYSICAL_DEVICE_TYPE_CPU, VK_DRIVER_ID_MESA_LLVMPIPE }, "", "cpu" },
  { "a named tuning", { AMD, 0x73bf, 32 }, "nvk", "nvk" },
  { "an unknown name", { AMD, 0x73bf, 32 }, "fastest", "amd-rdna" },
};

GST_START_TEST (test_choice)
{
  const gchar *chosen;

  g_setenv ("GST_VKF_TUNING", cases[__i__].variable, TRUE);
  chosen = vkf_tuning_choose (&cases[__i__].identity)->name;
  fail_unless (g_str_equal (chosen, cases[__i__].tuning), "%s gets %s", cases[__i__].name, chosen);
}
GST_END_TEST

static Suite *
tuning_suite (void)
{
  Suite *suite = suite_create ("tuning");
  TCase *tcase = test_suite_add_unit_case (suite, "tuning");

  tcase_add_loop_test (tcase, test_choice, 0, G_N_ELEMENTS (cases));
  return suite;
}

VKF_CHECK_MAIN (tuning)
