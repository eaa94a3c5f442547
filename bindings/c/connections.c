/* Where MQCONN goes. MQBEGIN tells which way it went: only a local connection has it. */

#include "support.h"

#include <stddef.h>

static void check_remote(PMQCNO options, PMQCHAR name) {
  MQHCONN other;
  WORKS(MQCONNX, name, options, &other);
  FAILS(MQRC_ENVIRONMENT_ERROR, MQBEGIN, other, NULL);
  WORKS(MQDISC, &other);
}

static void with_nothing_else_the_connection_is_local(void) {
  MQHCONN first, second;
  WORKS(MQCONN, "QM1", &first);
  WARNS(MQRC_NO_EXTERNAL_PARTICIPANTS, MQBEGIN, first, NULL);
  WARNS(MQRC_ALREADY_CONNECTED, MQCONN, "QM1", &second);
  CHECK(first == second);
  WORKS(MQDISC, &first);
  FAILS(MQRC_Q_MGR_NAME_ERROR, MQCONN, "NOBODY", &second);
}

static void mqserver_is_used_unless_the_options_say_local(void) {
  char server[100];
  sprintf(server, "DEV.APP.SVRCONN/TCP/127.0.0.1(%s)", getenv("TEST_PORT"));
  setenv("MQSERVER", server, 1);
  MQCNO options = {MQCNO_DEFAULT};
  check_remote(&options, "QM1");

  MQHCONN other;
  options.Options = MQCNO_LOCAL_BINDING;
  WORKS(MQCONNX, "QM1", &options, &other);
  WARNS(MQRC_NO_EXTERNAL_PARTICIPANTS, MQBEGIN, other, NULL);
  WORKS(MQDISC, &other);
  unsetenv("MQSERVER");
}

static void a_channel_table_is_named_by_the_options_or_the_environment(void) {
  char url[1000];
  snprintf(url, sizeof url, "file://%s/table.json", getenv("QUAYMASTER_DATA"));
  FILE *table = fopen(url + strlen("file://"), "w");
  fprintf(table,
          "{\"channel\": [{\"name\": \"DEV.APP.SVRCONN\", \"type\": \"clientConnection\","
          " \"clientConnection\": {\"queueManager\": \"GROUP\","
          " \"connection\": [{\"host\": \"127.0.0.1\", \"port\": %s}]}}]}",
          getenv("TEST_PORT"));
  fclose(table);

  MQCD chosen = {MQCD_CLIENT_CONN_DEFAULT};
  MQCNO options = {MQCNO_DEFAULT};
  options.Version = MQCNO_VERSION_6;
  options.Options = MQCNO_CD_FOR_OUTPUT_ONLY;
  options.ClientConnPtr = &chosen;
  options.CCDTUrlPtr = url;
  options.CCDTUrlLength = strlen(url);
  check_remote(&options, "*GROUP");
  CHECK(memcmp(chosen.ChannelName, "DEV.APP.SVRCONN ", 16) == 0);
  CHECK(memcmp(options.ConnectionId, MQCONNID_NONE, MQ_CONNECTION_ID_LENGTH) != 0);

  setenv("MQCCDTURL", url, 1);
  check_remote(NULL, "*GROUP");
  unsetenv("MQCCDTURL");
}

static void structures_may_be_found_by_their_offsets(void) {
  struct block {
    MQCNO options;
    MQCD channel;
    MQCSP login;
    char user[8], password[32];
  } block = {{MQCNO_DEFAULT}, {MQCD_CLIENT_CONN_DEFAULT}, {MQCSP_DEFAULT}, "admin", ""};
  block.options.Version = MQCNO_VERSION_5;
  block.options.ClientConnOffset = offsetof(struct block, channel);
  block.options.SecurityParmsOffset = offsetof(struct block, login);
  strcpy(block.channel.ChannelName, "DEV.ADMIN.SVRCONN");
  sprintf(block.channel.ConnectionName, "127.0.0.1(%s)", getenv("TEST_PORT"));
  strcpy(block.password, getenv("TEST_PASSWORD"));
  block.login.AuthenticationType = MQCSP_AUTH_USER_ID_AND_PWD;
  block.login.CSPUserIdOffset = offsetof(struct block, user) - offsetof(struct block, login);
  block.login.CSPUserIdLength = strlen(block.user);
  block.login.CSPPasswordOffset = offsetof(struct block, password) - offsetof(struct block, login);
  block.login.CSPPasswordLength = strlen(block.password);
  check_remote(&block.options, "QM1");

  MQHCONN other;
  block.password[0] ^= 1;
  FAILS(MQRC_NOT_AUTHORIZED, MQCONNX, "QM1", &block.options, &other);
  CHECK(other == MQHC_UNUSABLE_HCONN);
}

static void protection_that_cannot_be_given_is_refused(void) {
  MQCD channel = {MQCD_CLIENT_CONN_DEFAULT};
  strcpy(channel.ChannelName, "DEV.APP.SVRCONN");
  sprintf(channel.ConnectionName, "127.0.0.1(%s)", getenv("TEST_PORT"));
  MQSCO tls = {MQSCO_DEFAULT};
  tls.Version = MQSCO_VERSION_4;
  MQCNO options = {MQCNO_DEFAULT};
  options.Version = MQCNO_VERSION_4;
  options.ClientConnPtr = &channel;
  options.SSLConfigPtr = &tls;

  MQHCONN other;
  tls.FipsRequired = MQSSL_FIPS_YES;
  FAILS(MQRC_SSL_INITIALIZATION_ERROR, MQCONNX, "QM1", &options, &other);
  tls.FipsRequired = -1;
  FAILS(MQRC_SSL_INITIALIZATION_ERROR, MQCONNX, "QM1", &options, &other);
  tls.FipsRequired = MQSSL_FIPS_NO;
  tls.CertificateValPolicy = MQ_CERT_VAL_POLICY_RFC5280;
  FAILS(MQRC_SSL_INITIALIZATION_ERROR, MQCONNX, "QM1", &options, &other);
  tls.CertificateValPolicy = -1;
  FAILS(MQRC_CERT_VAL_POLICY_ERROR, MQCONNX, "QM1", &options, &other);
  tls.CertificateValPolicy = MQ_CERT_VAL_POLICY_ANY;
  tls.KeyResetCount = -1;
  FAILS(MQRC_SSL_KEY_RESET_ERROR, MQCONNX, "QM1", &options, &other);
  tls.KeyResetCount = 0;
  strcpy(channel.SecurityExit, "guard(Check)");
  FAILS(MQRC_CHANNEL_CONFIG_ERROR, MQCONNX, "QM1", &options, &other);
}

void test_connections(void) {
  RUN(with_nothing_else_the_connection_is_local);
  RUN(mqserver_is_used_unless_the_options_say_local);
  RUN(a_channel_table_is_named_by_the_options_or_the_environment);
  RUN(structures_may_be_found_by_their_offsets);
  RUN(protection_that_cannot_be_given_is_refused);
}
