/* Message handles. */

#include "support.h"

static void put_with(MQHMSG handle, const char *text) {
  MQMD md = {MQMD_DEFAULT};
  memcpy(md.Format, MQFMT_STRING, MQ_FORMAT_LENGTH);
  MQPMO pmo = {MQPMO_DEFAULT};
  pmo.Version = MQPMO_VERSION_3;
  pmo.NewMsgHandle = handle;
  WORKS(MQPUT, connection, queue, &md, &pmo, strlen(text), (PMQVOID)text);
  CHECK(memcmp(md.Format, MQFMT_STRING, MQ_FORMAT_LENGTH) == 0);
}

static MQGMO into(MQHMSG handle, MQLONG options) {
  MQGMO gmo = {MQGMO_DEFAULT};
  gmo.Version = MQGMO_VERSION_4;
  gmo.MatchOptions = MQMO_NONE;
  gmo.Options = options;
  gmo.MsgHandle = handle;
  return gmo;
}

/* With no text, the property must be missing. */
static void expect_text(MQHMSG handle, const char *name, const char *text) {
  MQIMPO options = {MQIMPO_DEFAULT};
  options.Options = MQIMPO_CONVERT_TYPE;
  MQCHARV key = string(name);
  MQPD traits;
  MQLONG type = MQTYPE_STRING, length;
  char value[100] = "";
  ENDS(text ? MQCC_OK : MQCC_FAILED, text ? MQRC_NONE : MQRC_PROPERTY_NOT_AVAILABLE, MQINQMP,
       connection, handle, &options, &key, &traits, &type, sizeof value - 1, value, &length);
  CHECK(!text || strcmp(value, text) == 0);
}

static void properties_take_no_room_in_the_buffer(void) {
  MQHMSG sent = new_handle(), got = new_handle();
  set_text(sent, "colour", "blue");
  char body[201] = "", buffer[200];
  /* The buffer holds none of the header, a part of it, and all of it. */
  for (int at = 0; at < 4; at++) {
    MQLONG size = (MQLONG[]){0, 1, 50, 200}[at], length;
    memset(body, 'x', size);
    put_with(sent, body);
    MQMD md = {MQMD_DEFAULT};
    MQGMO gmo = into(got, MQGMO_PROPERTIES_IN_HANDLE);
    if (size > 0) {
      WARNS(MQRC_TRUNCATED_MSG_FAILED, MQGET, connection, queue, &md, &gmo, size - 1, buffer, &length);
      CHECK(length == size && depth() == 1);
    }
    WORKS(MQGET, connection, queue, &md, &gmo, size, buffer, &length);
    CHECK(length == size && gmo.ReturnedLength == size && memcmp(buffer, body, size) == 0);
    CHECK(memcmp(md.Format, MQFMT_STRING, MQ_FORMAT_LENGTH) == 0 && depth() == 0);
    expect_text(got, "colour", "blue");
  }
}

static void a_browse_with_a_tight_buffer_sees_each_message_once(void) {
  MQHMSG handle = new_handle();
  set_text(handle, "colour", "blue");
  put_with(handle, "a");
  put_with(handle, "bcd");
  MQMD md = {MQMD_DEFAULT};
  MQGMO gmo = into(handle, MQGMO_BROWSE_NEXT);
  char letter;
  MQLONG length;
  WORKS(MQGET, connection, queue, &md, &gmo, 1, &letter, &length);
  CHECK(letter == 'a');
  gmo.Options |= MQGMO_ACCEPT_TRUNCATED_MSG;
  WARNS(MQRC_TRUNCATED_MSG_ACCEPTED, MQGET, connection, queue, &md, &gmo, 1, &letter, &length);
  CHECK(letter == 'b' && length == 3);
  FAILS(MQRC_NO_MSG_AVAILABLE, MQGET, connection, queue, &md, &gmo, 1, &letter, &length);
}

static void the_body_is_converted_without_its_properties(void) {
  MQHMSG handle = new_handle();
  set_text(handle, "colour", "blue");
  put_with(handle, "\xc3\xa9");
  MQMD md = {MQMD_DEFAULT};
  md.CodedCharSetId = 819;
  MQGMO gmo = into(handle, MQGMO_CONVERT);
  char buffer[2];
  MQLONG length;
  WORKS(MQGET, connection, queue, &md, &gmo, 2, buffer, &length);
  CHECK(length == 1 && buffer[0] == '\xe9' && md.CodedCharSetId == 819);
}

static void a_wildcard_walks_the_properties(void) {
  MQHMSG handle = new_handle();
  set_text(handle, "one", "1");
  set_text(handle, "JMSType", "22");
  char name[20], value[2];
  MQIMPO options = {MQIMPO_DEFAULT};
  options.Options = MQIMPO_INQ_NEXT;
  options.ReturnedName = (MQCHARV){name, 0, sizeof name, 0, MQCCSI_APPL};
  MQCHARV all = {MQPROP_INQUIRE_ALL};
  MQPD traits;
  MQLONG type, length;
#define NEXT(room) MQINQMP, connection, handle, &options, &all, &traits, &type, room, value, &length
  WORKS(NEXT(1));
  CHECK(options.ReturnedName.VSLength == 3 && memcmp(name, "one", 3) == 0 && type == MQTYPE_STRING);
  MQDMPO deletion = {MQDMPO_DEFAULT};
  MQCHARV one = string("usr.one");
  WORKS(MQDLTMP, connection, handle, &deletion, &one);
  WARNS(MQRC_PROPERTY_NOT_AVAILABLE, MQDLTMP, connection, handle, &deletion, &one);
  FAILS(MQRC_PROPERTY_VALUE_TOO_BIG, NEXT(1));
  WORKS(NEXT(length));
  CHECK(memcmp(name, "JMSType", 7) == 0 && memcmp(value, "22", 2) == 0);
  FAILS(MQRC_PROPERTY_NOT_AVAILABLE, NEXT(2));
}

static void a_faulty_property_is_refused(void) {
  MQHMSG handle = new_handle();
  MQSMPO options = {MQSMPO_DEFAULT};
  MQPD traits = {MQPD_DEFAULT};
  MQLONG number = 1;
  const char *names[] = {"a b", "a<b", "a..b", "1st", "NULL", "all%", "Root.MQMD.Colour"};
#define SET(type, size) MQSETMP, connection, handle, &options, &name, &traits, type, size, &number
  for (int at = 0; at < 7; at++) {
    MQCHARV name = string(names[at]);
    FAILS(MQRC_PROPERTY_NAME_ERROR, SET(MQTYPE_INT32, 4));
  }
  MQCHARV name = string("number");
  FAILS(MQRC_BUFFER_LENGTH_ERROR, SET(MQTYPE_INT64, 4));
  FAILS(MQRC_PROPERTY_TYPE_ERROR, SET(3, 4));
}

static void properties_move_through_a_buffer(void) {
  MQHMSG from = new_handle(), to = new_handle();
  set_text(from, "colour", "<blue>");
  set_text(from, "own.size", "large");
  MQMD md = {MQMD_DEFAULT};
  memcpy(md.Format, MQFMT_STRING, MQ_FORMAT_LENGTH);
  MQMHBO out = {MQMHBO_DEFAULT};
  MQCHARV all = {MQPROP_INQUIRE_ALL};
  MQLONG length;
  char buffer[300];
  FAILS(MQRC_PROPERTY_VALUE_TOO_BIG, MQMHBUF, connection, from, &out, &all, &md, 0, NULL, &length);
  WORKS(MQMHBUF, connection, from, &out, &all, &md, length, buffer, &length);
  CHECK(memcmp(md.Format, MQFMT_RF_HEADER_2, MQ_FORMAT_LENGTH) == 0);

  memcpy(buffer + length, "body", 4);
  MQBMHO in = {MQBMHO_DEFAULT};
  WORKS(MQBUFMH, connection, to, &in, &md, length + 4, buffer, &length);
  CHECK(length == 4 && memcmp(buffer, "body", 4) == 0 && memcmp(md.Format, MQFMT_STRING, 8) == 0);
  expect_text(to, "colour", "<blue>");
  expect_text(to, "own.size", "large");
}

static void handles_stand_in_for_descriptors_in_a_reply(void) {
  MQHMSG request = new_handle(), reply = new_handle();
  set_text(request, "private", "not for replies");
  put_with(request, "");
  MQGMO gmo = into(request, MQGMO_NONE);
  MQMD asked = {MQMD_DEFAULT}, answer = {MQMD_DEFAULT};
  MQLONG length;
  WORKS(MQGET, connection, queue, &asked, &gmo, 0, NULL, &length);

  set_text(reply, "Root.MQMD.Format", "OURS");
  MQPMO pmo = {MQPMO_DEFAULT};
  pmo.Version = MQPMO_VERSION_3;
  pmo.Action = MQACTP_REPLY;
  pmo.OriginalMsgHandle = request;
  pmo.NewMsgHandle = reply;
  WORKS(MQPUT, connection, queue, NULL, &pmo, 0, NULL);
  WORKS(MQGET, connection, queue, &answer, &gmo, 0, NULL, &length);
  CHECK(memcmp(answer.CorrelId, asked.MsgId, MQ_MSG_ID_LENGTH) == 0);
  expect_text(request, "Root.MQMD.Format", "OURS    ");
  expect_text(request, "Root.MQMD.MsgType", "2");
  expect_text(request, "private", NULL);
}

void test_properties(void) {
  RUN(properties_take_no_room_in_the_buffer);
  RUN(a_browse_with_a_tight_buffer_sees_each_message_once);
  RUN(the_body_is_converted_without_its_properties);
  RUN(a_wildcard_walks_the_properties);
  RUN(a_faulty_property_is_refused);
  RUN(properties_move_through_a_buffer);
  RUN(handles_stand_in_for_descriptors_in_a_reply);
}
