// SPDX-License-Identifier: Apache-2.0

extern "C" int weir_something_else() {
  return 0;
}
