/* Puts a message with a property on DEV.QUEUE.1, and gets it again. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmqc.h>
#include <cmqstrc.h>

static MQLONG completion, reason;

static void check(const char *call) {
  if (completion != MQCC_OK) {
    fprintf(stderr, "%s ended with reason %d (%s)\n", call, reason, MQRC_STR(reason));
    exit(EXIT_FAILURE);
  }
}

int main(void) {
  MQHCONN connection;
  MQCONN("QM1", &connection, &completion, &reason);
  check("MQCONN");

  MQHOBJ queue;
  MQOD object = {MQOD_DEFAULT};
  strncpy(object.ObjectName, "DEV.QUEUE.1", MQ_Q_NAME_LENGTH);
  MQOPEN(connection, &object, MQOO_OUTPUT | MQOO_INPUT_SHARED, &queue, &completion, &reason);
  check("MQOPEN");

  MQHMSG properties;
  MQCMHO create = {MQCMHO_DEFAULT};
  MQCRTMH(connection, &create, &properties, &completion, &reason);
  check("MQCRTMH");

  MQSMPO set = {MQSMPO_DEFAULT};
  MQPD traits = {MQPD_DEFAULT};
  MQCHARV name = {MQCHARV_DEFAULT};
  name.VSPtr = "language";
  name.VSLength = MQVS_NULL_TERMINATED;
  MQSETMP(connection, properties, &set, &name, &traits, MQTYPE_STRING, MQVL_NULL_TERMINATED, "C",
          &completion, &reason);
  check("MQSETMP");

  char text[] = "Hello, Quaymaster";
  MQMD descriptor = {MQMD_DEFAULT};
  memcpy(descriptor.Format, MQFMT_STRING, MQ_FORMAT_LENGTH);
  MQPMO put = {MQPMO_DEFAULT};
  put.Version = MQPMO_VERSION_3;
  put.Options = MQPMO_SYNCPOINT;
  put.NewMsgHandle = properties;
  MQPUT(connection, queue, &descriptor, &put, (MQLONG)strlen(text), text, &completion, &reason);
  check("MQPUT");
  MQCMIT(connection, &completion, &reason);
  check("MQCMIT");
  printf("Sent: %s\n", text);

  /* The descriptor now holds the message's id, so this gets that very message. */
  char buffer[100];
  MQLONG length;
  MQGMO get = {MQGMO_DEFAULT};
  get.Version = MQGMO_VERSION_4;
  get.Options = MQGMO_CONVERT | MQGMO_PROPERTIES_IN_HANDLE;
  get.MsgHandle = properties;
  MQGET(connection, queue, &descriptor, &get, sizeof buffer, buffer, &length, &completion, &reason);
  check("MQGET");
  printf("Received: %.*s\n", length, buffer);

  MQIMPO inquire = {MQIMPO_DEFAULT};
  MQLONG type = MQTYPE_STRING;
  MQINQMP(connection, properties, &inquire, &name, &traits, &type, sizeof buffer, buffer, &length,
          &completion, &reason);
  check("MQINQMP");
  printf("Language: %.*s\n", length, buffer);

  MQCLOSE(connection, &queue, MQCO_NONE, &completion, &reason);
  check("MQCLOSE");
  MQDISC(&connection, &completion, &reason);
  check("MQDISC");
  return EXIT_SUCCESS;
}
