/* What the tests of the C interface share. A failed check ends the program. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmqc.h>
#include <cmqxc.h>

#define CHECK(condition)                                                                           \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);                     \
      exit(EXIT_FAILURE);                                                                          \
    }                                                                                              \
  } while (0)

/* Makes an MQI call, given all but its last two arguments, and checks those. */
#define ENDS(completion, reason, call, ...)                                                        \
  do {                                                                                             \
    MQLONG codes[2] = {-1, -1};                                                                    \
    call(__VA_ARGS__, &codes[0], &codes[1]);                                                       \
    check_codes(__FILE__, __LINE__, codes, completion, reason);                                    \
  } while (0)
#define WORKS(...) ENDS(MQCC_OK, MQRC_NONE, __VA_ARGS__)
#define WARNS(...) ENDS(MQCC_WARNING, __VA_ARGS__)
#define FAILS(...) ENDS(MQCC_FAILED, __VA_ARGS__)

#define RUN(test) run(#test, test)

/* Each test has a connection of its own, and an empty queue that is open for everything. */
extern MQHCONN connection;
extern MQHOBJ queue;
extern MQCHAR48 queue_name;

void run(const char *name, void (*test)(void));
void check_codes(const char *file, int line, const MQLONG *codes, MQLONG completion, MQLONG reason);

MQHOBJ new_queue(MQCHAR48 name);
MQHMSG new_handle(void);
MQCHARV string(const char *text);
void put(MQHOBJ target, const char *text);
void expect(MQHOBJ source, const char *text);
void set_text(MQHMSG handle, const char *name, const char *text);
MQLONG depth(void);

void test_callbacks(void);
void test_connections(void);
void test_messages(void);
void test_properties(void);
void test_structures(void);
