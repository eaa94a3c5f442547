/* The start of libmqmcb_r.so. cobol.rs adds a function for each call. */

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

/* The calls for C are found through this, since the ones here hide their names. */
static void *library;

/* The library is linked in, so it is already loaded and this cannot fail. */
__attribute__((constructor)) static void find_library(void) {
  library = dlopen("libmqm_r.so", RTLD_NOW);
}

/* COBOL does not align its fields. An omitted one becomes a value that no handle or length has. */
static int32_t int_at(const void *field) {
  int32_t value = INT32_MIN;
  if (field) {
    memcpy(&value, field, sizeof value);
  }
  return value;
}

static int64_t long_at(const void *field) {
  int64_t value = INT64_MIN;
  if (field) {
    memcpy(&value, field, sizeof value);
  }
  return value;
}
