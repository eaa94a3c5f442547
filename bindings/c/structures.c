/* Every version of each structure, and faulty arguments. */

#include "support.h"

/* A structure of an older version, in memory that ends where it does. Valgrind sees any overrun. */
static void *exactly(const void *initial, MQLONG version, size_t length) {
  MQLONG *copy = memcpy(malloc(length), initial, length);
  copy[1] = version;
  return copy;
}

static void every_version_of_a_message_call_stays_within_its_length(void) {
  const size_t od[] = {MQOD_LENGTH_1, MQOD_LENGTH_2, MQOD_LENGTH_3, MQOD_LENGTH_4};
  const size_t md[] = {MQMD_LENGTH_1, MQMD_LENGTH_2};
  const size_t pmo[] = {MQPMO_LENGTH_1, MQPMO_LENGTH_2, MQPMO_LENGTH_3};
  const size_t gmo[] = {MQGMO_LENGTH_1, MQGMO_LENGTH_2, MQGMO_LENGTH_3, MQGMO_LENGTH_4};
  const size_t sts[] = {MQSTS_LENGTH_1, MQSTS_LENGTH_2};
  for (int at = 0; at < 4; at++) {
    MQOD named = {MQOD_DEFAULT};
    memcpy(named.ObjectName, queue_name, MQ_Q_NAME_LENGTH);
    void *object = exactly(&named, at + 1, od[at]);
    void *descriptor = exactly(&(MQMD){MQMD_DEFAULT}, at % 2 + 1, md[at % 2]);
    void *putting = exactly(&(MQPMO){MQPMO_DEFAULT}, at % 3 + 1, pmo[at % 3]);
    void *getting = exactly(&(MQGMO){MQGMO_DEFAULT}, at + 1, gmo[at]);
    void *status = exactly(&(MQSTS){MQSTS_DEFAULT}, at % 2 + 1, sts[at % 2]);
    char *buffer = malloc(3);
    MQLONG length;

    WORKS(MQPUT1, connection, object, descriptor, putting, 3, "abc");
    WORKS(MQGET, connection, queue, descriptor, getting, 3, buffer, &length);
    WORKS(MQSTAT, connection, MQSTAT_TYPE_ASYNC_ERROR, status);
    CHECK(length == 3 && memcmp(buffer, "abc", 3) == 0);
    CHECK(memcmp((char *)getting + 24, queue_name, MQ_Q_NAME_LENGTH) == 0);
    void *all[] = {object, descriptor, putting, getting, status, buffer};
    for (int each = 0; each < 6; each++) {
      free(all[each]);
    }
  }
}

static void every_version_of_a_connection_stays_within_its_length(void) {
  const size_t cno[] = {MQCNO_LENGTH_2, MQCNO_LENGTH_3, MQCNO_LENGTH_4, MQCNO_LENGTH_5,
                        MQCNO_LENGTH_6, MQCNO_LENGTH_7, MQCNO_LENGTH_8};
  const size_t cd[] = {MQCD_LENGTH_2,  MQCD_LENGTH_3,  MQCD_LENGTH_4,  MQCD_LENGTH_5,
                       MQCD_LENGTH_6,  MQCD_LENGTH_7,  MQCD_LENGTH_8,  MQCD_LENGTH_9,
                       MQCD_LENGTH_10, MQCD_LENGTH_11, MQCD_LENGTH_12, MQCD_LENGTH_13};
  const size_t sco[] = {MQSCO_LENGTH_1, MQSCO_LENGTH_2, MQSCO_LENGTH_3, MQSCO_LENGTH_4,
                        MQSCO_LENGTH_5, MQSCO_LENGTH_6, MQSCO_LENGTH_7};
  const size_t csp[] = {MQCSP_LENGTH_1, MQCSP_LENGTH_2, MQCSP_LENGTH_3};
  for (int at = 0; at < 21; at++) {
    MQCD channel = {MQCD_CLIENT_CONN_DEFAULT};
    channel.Version = at % 12 + 2;
    strcpy(channel.ChannelName, "DEV.APP.SVRCONN");
    sprintf(channel.ConnectionName, "127.0.0.1(%s)", getenv("TEST_PORT"));
    MQCNO all = {MQCNO_DEFAULT};
    all.ClientConnPtr = memcpy(malloc(cd[at % 12]), &channel, cd[at % 12]);
    all.SSLConfigPtr = exactly(&(MQSCO){MQSCO_DEFAULT}, at / 3 + 1, sco[at / 3]);
    all.SecurityParmsPtr = exactly(&(MQCSP){MQCSP_DEFAULT}, at % 3 + 1, csp[at % 3]);
    int version = 8 - at % 3 - at / 14 * (at % 5);
    void *options = exactly(&all, version, cno[version - 2]);

    MQHCONN other;
    WORKS(MQCONNX, "QM1", options, &other);
    WORKS(MQDISC, &other);
    free(all.ClientConnPtr);
    free(all.SSLConfigPtr);
    free(all.SecurityParmsPtr);
    free(options);
  }
}

static void a_bad_handle_gets_a_reason(void) {
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  MQDMHO dmho = {MQDMHO_DEFAULT};
  MQHCONN other, stale;
  WORKS(MQCONN, "", &other);
  stale = other;
  MQHMSG message = new_handle();
  FAILS(MQRC_HMSG_ERROR, MQDLTMH, other, &message, &dmho);
  WORKS(MQDISC, &other);
  CHECK(other == MQHC_UNUSABLE_HCONN);

  FAILS(MQRC_HCONN_ERROR, MQCMIT, stale);
  FAILS(MQRC_HCONN_ERROR, MQDISC, &stale);
  FAILS(MQRC_HCONN_ERROR, MQDISC, NULL);
  FAILS(MQRC_HCONN_ERROR, MQCONN, "QM1", NULL);
  FAILS(MQRC_HOBJ_ERROR, MQPUT, connection, 12345, &md, &pmo, 0, NULL);
  FAILS(MQRC_HOBJ_ERROR, MQCLOSE, connection, NULL, MQCO_NONE);
  pmo.Version = MQPMO_VERSION_3;
  pmo.NewMsgHandle = message;
  WORKS(MQDLTMH, connection, &message, &dmho);
  FAILS(MQRC_HMSG_ERROR, MQPUT, connection, queue, &md, &pmo, 0, NULL);
  MQCMIT(stale, NULL, NULL);
}

static void a_bad_structure_gets_a_reason(void) {
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  MQOD od = {MQOD_DEFAULT};
  MQHOBJ object;
  MQLONG length;
  FAILS(MQRC_MD_ERROR, MQPUT, connection, queue, &pmo, &pmo, 0, NULL);
  FAILS(MQRC_MD_ERROR, MQPUT, connection, queue, NULL, &pmo, 0, NULL);
  FAILS(MQRC_PMO_ERROR, MQPUT, connection, queue, &md, NULL, 0, NULL);
  FAILS(MQRC_BUFFER_ERROR, MQPUT, connection, queue, &md, &pmo, 1, NULL);
  FAILS(MQRC_BUFFER_LENGTH_ERROR, MQPUT, connection, queue, &md, &pmo, -1, "");
  FAILS(MQRC_DATA_LENGTH_ERROR, MQGET, connection, queue, &md, &gmo, 0, NULL, NULL);
  FAILS(MQRC_SELECTOR_COUNT_ERROR, MQINQ, connection, queue, -1, NULL, 0, NULL, 0, NULL);
  FAILS(MQRC_SD_ERROR, MQSUB, connection, &od, &object, &object);
  FAILS(MQRC_CBD_ERROR, MQCB, connection, MQOP_REGISTER, NULL, queue, &md, &gmo);
  FAILS(MQRC_CNO_ERROR, MQCONNX, "QM1", (PMQCNO)&od, &object);
  for (int at = 0; at < 3; at++) {
    gmo.Version = (MQLONG[]){0, 5, INT32_MIN}[at];
    FAILS(MQRC_GMO_ERROR, MQGET, connection, queue, &md, &gmo, 0, NULL, &length);
  }
  od.Version = MQOD_VERSION_4;
  od.ObjectString.VSLength = 5;
  FAILS(MQRC_OBJECT_STRING_ERROR, MQOPEN, connection, &od, MQOO_OUTPUT, &object);
  od.RecsPresent = 2;
  FAILS(MQRC_OBJECT_RECORDS_ERROR, MQOPEN, connection, &od, MQOO_OUTPUT, &object);
  od.RecsPresent = -1;
  FAILS(MQRC_RECS_PRESENT_ERROR, MQOPEN, connection, &od, MQOO_OUTPUT, &object);
  CHECK(object == MQHO_UNUSABLE_HOBJ);
}

void test_structures(void) {
  RUN(every_version_of_a_message_call_stays_within_its_length);
  RUN(every_version_of_a_connection_stays_within_its_length);
  RUN(a_bad_handle_gets_a_reason);
  RUN(a_bad_structure_gets_a_reason);
}
