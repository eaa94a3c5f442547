/* MQCB and MQCTL. */

#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

/* Every call of the callback, as a word each. */
static char journal[200];
static sem_t delivered;

static void control(MQLONG operation) {
  WORKS(MQCTL, connection, operation, &(MQCTLO){MQCTLO_DEFAULT});
}

/* A message that says "stop" stops the connection, and so does the end of a wait. */
static void note(MQHCONN from, PMQMD md, PMQGMO gmo, PMQVOID buffer, PMQCBC context) {
  const char *steps[] = {"", "started", "stopped", "registered", "deregistered"};
  char *end = journal + strlen(journal);
  CHECK(from == connection && context->CallbackArea == journal);
  if (context->CallType <= MQCBCT_DEREGISTER_CALL) {
    sprintf(end, "%s ", steps[context->CallType]);
    return;
  }
  if (context->Reason != MQRC_NONE) {
    sprintf(end, "%d ", context->Reason);
  } else {
    CHECK(md->MsgType == MQMT_DATAGRAM && gmo->ReturnedLength == context->DataLength);
    sprintf(end, "%.*s ", context->DataLength, (char *)buffer);
  }
  if (strcmp(end, "stop ") == 0 || context->Reason == MQRC_NO_MSG_AVAILABLE) {
    control(MQOP_STOP);
  }
  sem_post(&delivered);
}

static void consume(MQHOBJ source, MQLONG calls, MQLONG options, MQLONG length_max) {
  MQCBD cbd = {MQCBD_DEFAULT};
  cbd.CallbackFunction = __extension__(MQPTR) note;
  cbd.CallbackArea = journal;
  cbd.Options = calls;
  cbd.MaxMsgLength = length_max;
  MQGMO gmo = {MQGMO_DEFAULT};
  gmo.Options = options;
  gmo.WaitInterval = 10;
  WORKS(MQCB, connection, MQOP_REGISTER, &cbd, source, &(MQMD){MQMD_DEFAULT}, &gmo);
}

static void forget_journal(void) {
  journal[0] = '\0';
  while (sem_trywait(&delivered) == 0) {
  }
}

static void expect_journal(const char *expected) {
  if (strcmp(journal, expected) != 0) {
    fprintf(stderr, "The callback noted: %s\n", journal);
  }
  CHECK(strcmp(journal, expected) == 0);
  forget_journal();
}

static void a_consumer_hears_of_each_step(void) {
  put(queue, "one");
  put(queue, "stop");
  put(queue, "left");
  MQLONG calls = MQCBDO_REGISTER_CALL | MQCBDO_START_CALL | MQCBDO_STOP_CALL;
  consume(queue, calls | MQCBDO_DEREGISTER_CALL, MQGMO_NONE, MQCBD_FULL_MSG_LENGTH);
  control(MQOP_START_WAIT);
  expect(queue, "left");
  WORKS(MQCLOSE, connection, &queue, MQCO_NONE);
  expect_journal("registered started one stop stopped deregistered ");
}

static void a_browser_is_told_when_its_wait_ends(void) {
  put(queue, "one");
  put(queue, "two");
  consume(queue, MQCBDO_NONE, MQGMO_WAIT | MQGMO_BROWSE_FIRST | MQGMO_BROWSE_NEXT, 10);
  control(MQOP_START_WAIT);
  expect_journal("one two 2033 ");
  CHECK(depth() == 2);
}

static void a_message_that_is_too_long_suspends_its_consumer(void) {
  put(queue, "too long");
  consume(queue, MQCBDO_NONE, MQGMO_NONE, 3);
  WARNS(MQRC_CONNECTION_SUSPENDED, MQCTL, connection, MQOP_START_WAIT, &(MQCTLO){MQCTLO_DEFAULT});
  FAILS(MQRC_NO_CALLBACKS_ACTIVE, MQCTL, connection, MQOP_START_WAIT, &(MQCTLO){MQCTLO_DEFAULT});
  expect_journal("2080 ");
  expect(queue, "too long");
}

static void other_calls_need_the_connection_suspended(void) {
  MQCHAR48 name;
  MQHOBJ second = new_queue(name);
  consume(queue, MQCBDO_NONE, MQGMO_NONE, MQCBD_FULL_MSG_LENGTH);
  consume(second, MQCBDO_NONE, MQGMO_NONE, MQCBD_FULL_MSG_LENGTH);
  FAILS(MQRC_OPERATION_NOT_ALLOWED, MQCTL, connection, MQOP_SUSPEND, &(MQCTLO){MQCTLO_DEFAULT});
  control(MQOP_START);
  FAILS(MQRC_HCONN_ASYNC_ACTIVE, MQCMIT, connection);

  control(MQOP_SUSPEND);
  WORKS(MQCB, connection, MQOP_SUSPEND, NULL, queue, NULL, NULL);
  put(queue, "later");
  put(second, "sooner");
  control(MQOP_RESUME);
  sem_wait(&delivered);

  control(MQOP_SUSPEND);
  CHECK(depth() == 1);
  WORKS(MQCB, connection, MQOP_RESUME, NULL, queue, NULL, NULL);
  control(MQOP_RESUME);
  sem_wait(&delivered);
  /* MQDISC is left to stop the consumers. */
  expect_journal("sooner later ");
}

static void *deregister_as_soon_as_allowed(void *unused) {
  MQLONG completion, reason;
  do {
    sched_yield();
    MQCB(connection, MQOP_DEREGISTER, NULL, queue, NULL, NULL, &completion, &reason);
  } while (reason == MQRC_HCONN_ASYNC_ACTIVE);
  CHECK(reason == MQRC_NONE);
  return unused;
}

static void a_deregistration_beside_a_stop_loses_nothing(void) {
  for (int round = 0; round < 10; round++) {
    while (depth() < 20) {
      put(queue, "m");
    }
    consume(queue, MQCBDO_NONE, MQGMO_NO_SYNCPOINT, MQCBD_FULL_MSG_LENGTH);
    control(MQOP_START);
    pthread_t other;
    CHECK(pthread_create(&other, NULL, deregister_as_soon_as_allowed, NULL) == 0);
    sem_wait(&delivered);
    control(MQOP_STOP);
    pthread_join(other, NULL);
    CHECK(depth() + strlen(journal) / strlen("m ") == 20);
    forget_journal();
  }
}

void test_callbacks(void) {
  sem_init(&delivered, 0, 0);
  RUN(a_consumer_hears_of_each_step);
  RUN(a_browser_is_told_when_its_wait_ends);
  RUN(a_message_that_is_too_long_suspends_its_consumer);
  RUN(other_calls_need_the_connection_suspended);
  RUN(a_deregistration_beside_a_stop_loses_nothing);
}
