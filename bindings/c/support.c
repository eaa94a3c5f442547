/* Runs the tests. They use a local connection unless they make another. */

#include "support.h"

#include <cmqstrc.h>
#include <unistd.h>

/* Not a measure of speed: it only keeps a test that hangs from holding up the rest of CI. */
#define HANG_SECONDS 120

MQHCONN connection;
MQHOBJ queue;
MQCHAR48 queue_name;

static void disconnect_at_exit(void) {
  MQLONG completion, reason;
  MQDISC(&connection, &completion, &reason);
  if (completion != MQCC_OK) {
    fprintf(stderr, "MQDISC at exit ended with %s\n", MQRC_STR(reason));
    _exit(EXIT_FAILURE);
  }
}

int main(void) {
  test_structures();
  test_connections();
  test_messages();
  test_properties();
  test_callbacks();
  WORKS(MQCONN, "QM1", &connection);
  atexit(disconnect_at_exit);
  return EXIT_SUCCESS;
}

void run(const char *name, void (*test)(void)) {
  alarm(HANG_SECONDS);
  MQCNO options = {MQCNO_DEFAULT};
  options.Options = MQCNO_HANDLE_SHARE_BLOCK;
  WORKS(MQCONNX, "QM1", &options, &connection);
  queue = new_queue(queue_name);
  test();
  WORKS(MQDISC, &connection);
  printf("ok %s\n", name);
}

void check_codes(const char *file, int line, const MQLONG *codes, MQLONG completion, MQLONG reason) {
  if (codes[0] != completion || codes[1] != reason) {
    fprintf(stderr, "%s:%d: expected %s and %s, but got %s and %s\n", file, line,
            MQCC_STR(completion), MQRC_STR(reason), MQCC_STR(codes[0]), MQRC_STR(codes[1]));
    exit(EXIT_FAILURE);
  }
}

MQHOBJ new_queue(MQCHAR48 name) {
  MQHOBJ handle;
  MQOD object = {MQOD_DEFAULT};
  strcpy(object.ObjectName, "SYSTEM.DEFAULT.MODEL.QUEUE");
  MQLONG options = MQOO_INPUT_SHARED | MQOO_BROWSE | MQOO_OUTPUT | MQOO_INQUIRE | MQOO_SET;
  WORKS(MQOPEN, connection, &object, options, &handle);
  memcpy(name, object.ObjectName, MQ_Q_NAME_LENGTH);
  return handle;
}

MQHMSG new_handle(void) {
  MQHMSG handle;
  MQCMHO options = {MQCMHO_DEFAULT};
  WORKS(MQCRTMH, connection, &options, &handle);
  return handle;
}

MQCHARV string(const char *text) {
  return (MQCHARV){(MQPTR)text, 0, 0, MQVS_NULL_TERMINATED, MQCCSI_APPL};
}

void put(MQHOBJ target, const char *text) {
  MQMD descriptor = {MQMD_DEFAULT};
  MQPMO options = {MQPMO_DEFAULT};
  memcpy(descriptor.Format, MQFMT_STRING, MQ_FORMAT_LENGTH);
  WORKS(MQPUT, connection, target, &descriptor, &options, strlen(text), (PMQVOID)text);
}

void expect(MQHOBJ source, const char *text) {
  MQMD descriptor = {MQMD_DEFAULT};
  MQGMO options = {MQGMO_DEFAULT};
  options.Options = MQGMO_NO_PROPERTIES;
  char buffer[100] = "";
  MQLONG length;
  WORKS(MQGET, connection, source, &descriptor, &options, sizeof buffer - 1, buffer, &length);
  CHECK(strcmp(buffer, text) == 0 && length == (MQLONG)strlen(text));
}

void set_text(MQHMSG handle, const char *name, const char *text) {
  MQSMPO options = {MQSMPO_DEFAULT};
  MQPD traits = {MQPD_DEFAULT};
  MQCHARV key = string(name);
  WORKS(MQSETMP, connection, handle, &options, &key, &traits, MQTYPE_STRING, MQVL_NULL_TERMINATED,
        (PMQVOID)text);
}

MQLONG depth(void) {
  MQLONG selector = MQIA_CURRENT_Q_DEPTH, value;
  WORKS(MQINQ, connection, queue, 1, &selector, 1, &value, 0, NULL);
  return value;
}
