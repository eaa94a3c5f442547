/* Puts, gets, attributes and subscriptions. */

#include "support.h"

static void a_backout_returns_the_message(void) {
  put(queue, "one");
  MQMD md = {MQMD_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  gmo.Options = MQGMO_SYNCPOINT;
  char buffer[3];
  MQLONG length;
  WARNS(MQRC_TRUNCATED_MSG_FAILED, MQGET, connection, queue, &md, &gmo, 2, buffer, &length);
  CHECK(length == 3);
  WORKS(MQGET, connection, queue, &md, &gmo, 3, buffer, &length);
  WORKS(MQBACK, connection);
  WORKS(MQGET, connection, queue, &md, &gmo, 3, buffer, &length);
  WORKS(MQCMIT, connection);
  CHECK(md.BackoutCount == 1 && md.CodedCharSetId == 1208 && depth() == 0);
  FAILS(MQRC_NO_MSG_AVAILABLE, MQGET, connection, queue, &md, &gmo, 3, buffer, &length);
}

static void attributes_are_set_and_inquired(void) {
  MQLONG selectors[] = {MQIA_INHIBIT_PUT, MQCA_Q_NAME}, value = MQQA_PUT_INHIBITED;
  MQCHAR48 name;
  WORKS(MQSET, connection, queue, 1, selectors, 1, &value, 0, NULL);
  value = -1;
  WORKS(MQINQ, connection, queue, 2, selectors, 1, &value, sizeof name, name);
  CHECK(value == MQQA_PUT_INHIBITED && memcmp(name, queue_name, sizeof name) == 0);
  WARNS(MQRC_CHAR_ATTRS_TOO_SHORT, MQINQ, connection, queue, 2, selectors, 1, &value, 4, name);
}

static void a_distribution_list_answers_for_each_queue(void) {
  MQOR objects[2] = {{MQOR_DEFAULT}, {"NO.SUCH.QUEUE", ""}};
  memcpy(objects[0].ObjectName, queue_name, MQ_Q_NAME_LENGTH);
  MQRR responses[2];
  MQOD od = {MQOD_DEFAULT};
  od.Version = MQOD_VERSION_2;
  od.RecsPresent = 2;
  od.ObjectRecPtr = objects;
  od.ResponseRecPtr = responses;
  MQHOBJ list;
  WARNS(MQRC_MULTIPLE_REASONS, MQOPEN, connection, &od, MQOO_OUTPUT, &list);
  CHECK(responses[0].Reason == MQRC_NONE && responses[1].Reason == MQRC_UNKNOWN_OBJECT_NAME);

  struct {
    MQBYTE24 MsgId, CorrelId;
  } records[2] = {{"", "first"}, {"", "second"}};
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  pmo.Version = MQPMO_VERSION_2;
  pmo.RecsPresent = 2;
  pmo.PutMsgRecFields = MQPMRF_MSG_ID | MQPMRF_CORREL_ID;
  pmo.PutMsgRecPtr = records;
  pmo.ResponseRecPtr = responses;
  WARNS(MQRC_MULTIPLE_REASONS, MQPUT, connection, list, &md, &pmo, 0, NULL);
  CHECK(pmo.KnownDestCount == 1 && responses[1].Reason == MQRC_OPEN_FAILED);

  MQMD got = {MQMD_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  MQLONG length;
  WORKS(MQGET, connection, queue, &got, &gmo, 0, NULL, &length);
  CHECK(memcmp(got.MsgId, records[0].MsgId, 24) == 0 && strcmp((char *)got.CorrelId, "first") == 0);
}

static void a_subscriber_asks_for_the_retained_publication(void) {
  MQOD od = {MQOD_DEFAULT};
  od.Version = MQOD_VERSION_4;
  od.ObjectType = MQOT_TOPIC;
  od.ObjectString = string("dev/retained");
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  pmo.Options = MQPMO_RETAIN;
  WORKS(MQPUT1, connection, &od, &md, &pmo, 4, "news");

  char topic[20] = "";
  MQSD sd = {MQSD_DEFAULT};
  sd.Options = MQSO_CREATE | MQSO_MANAGED | MQSO_PUBLICATIONS_ON_REQUEST;
  sd.ObjectString = string("dev/retained");
  sd.ResObjectString = (MQCHARV){topic, 0, sizeof topic, 0, MQCCSI_APPL};
  MQHOBJ managed = MQHO_NONE, subscription;
  WORKS(MQSUB, connection, &sd, &managed, &subscription);
  CHECK(sd.ResObjectString.VSLength == 12 && strcmp(topic, "dev/retained") == 0);

  MQSRO sro = {MQSRO_DEFAULT};
  WORKS(MQSUBRQ, connection, subscription, MQSR_ACTION_PUBLICATION, &sro);
  CHECK(sro.NumPubs == 1);
  expect(managed, "news");
  WORKS(MQCLOSE, connection, &subscription, MQCO_NONE);
}

static void a_resumed_subscription_says_what_it_is(void) {
  MQSD made = {MQSD_DEFAULT}, resumed = {MQSD_DEFAULT};
  made.Options = MQSO_CREATE | MQSO_DURABLE | MQSO_MANAGED;
  made.ObjectString = string("dev/durable");
  resumed.Options = MQSO_RESUME;
  resumed.SubName = made.SubName = string("kept");
  MQHOBJ managed = MQHO_NONE, subscription;
  WORKS(MQSUB, connection, &made, &managed, &subscription);
  WORKS(MQCLOSE, connection, &subscription, MQCO_KEEP_SUB);
  WORKS(MQCLOSE, connection, &managed, MQCO_NONE);

  WORKS(MQSUB, connection, &resumed, &managed, &subscription);
  CHECK(resumed.Options == (MQSO_RESUME | MQSO_DURABLE | MQSO_MANAGED));
  WORKS(MQCLOSE, connection, &subscription, MQCO_REMOVE_SUB);
}

static void asynchronous_puts_are_counted(void) {
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  pmo.Options = MQPMO_ASYNC_RESPONSE | MQPMO_NEW_MSG_ID;
  WORKS(MQPUT, connection, queue, &md, &pmo, 1, "a");
  WORKS(MQPUT, connection, queue, &md, &pmo, 1, "b");
  MQSTS status = {MQSTS_DEFAULT};
  WORKS(MQSTAT, connection, MQSTAT_TYPE_ASYNC_ERROR, &status);
  CHECK(status.PutSuccessCount == 2 && status.Reason == MQRC_NONE);
}

void test_messages(void) {
  RUN(a_backout_returns_the_message);
  RUN(attributes_are_set_and_inquired);
  RUN(a_distribution_list_answers_for_each_queue);
  RUN(a_subscriber_asks_for_the_retained_publication);
  RUN(a_resumed_subscription_says_what_it_is);
  RUN(asynchronous_puts_are_counted);
}
