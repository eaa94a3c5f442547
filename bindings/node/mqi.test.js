// IBM's Node.js package puts, gets, publishes, consumes and sends PCF through the library.

const assert = require("node:assert/strict");
const { afterEach, beforeEach, test } = require("node:test");
const { promisify } = require("node:util");
const mq = require("ibmmq");

const { MQC } = mq;

let manager;
let queue;
let queueName;

const make = (Structure, fields) => Object.assign(new Structure(), fields);

function connect() {
  const ClientConn = make(mq.MQCD, {
    ChannelName: "DEV.ADMIN.SVRCONN",
    ConnectionName: `127.0.0.1(${process.env.TEST_PORT})`,
  });
  const SecurityParms = make(mq.MQCSP, { UserId: "admin", Password: process.env.TEST_PASSWORD });
  const Options = MQC.MQCNO_CLIENT_BINDING;
  return mq.ConnxPromise("QM1", make(mq.MQCNO, { Options, ClientConn, SecurityParms }));
}

function get(source, fields = {}) {
  const buffer = Buffer.alloc(10_000);
  const gmo = make(mq.MQGMO, { Options: MQC.MQGMO_NO_PROPERTIES, ...fields });
  return buffer.subarray(0, mq.GetSync(source, new mq.MQMD(), gmo, buffer));
}

function integers(...values) {
  return Buffer.from(Int32Array.from(values).buffer);
}

beforeEach(async () => {
  manager = await connect();
  const model = make(mq.MQOD, { ObjectName: "SYSTEM.DEFAULT.MODEL.QUEUE", DynamicQName: "NODE.*" });
  queue = await mq.OpenPromise(manager, model, MQC.MQOO_INPUT_SHARED | MQC.MQOO_OUTPUT);
  queueName = model.ObjectName;
});

afterEach(() => mq.DiscPromise(manager));

test("a message is put and got", async () => {
  await mq.PutPromise(queue, new mq.MQMD(), new mq.MQPMO(), "hello");

  assert.equal(get(queue).toString(), "hello");
  assert.throws(() => get(queue), { mqrc: MQC.MQRC_NO_MSG_AVAILABLE });
});

test("a property travels with its message", async () => {
  const sent = await promisify(mq.CrtMh)(manager, new mq.MQCMHO());
  const got = await promisify(mq.CrtMh)(manager, new mq.MQCMHO());
  await promisify(mq.SetMp)(manager, sent, new mq.MQSMPO(), "count", new mq.MQPD(), 42);
  await mq.PutPromise(queue, new mq.MQMD(), make(mq.MQPMO, { OriginalMsgHandle: sent }), "body");

  const body = get(queue, { Options: MQC.MQGMO_PROPERTIES_IN_HANDLE, MsgHandle: got });
  const value = await new Promise((resolve, reject) => {
    const done = (error, _name, found) => (error ? reject(error) : resolve(found));
    mq.InqMp(manager, got, new mq.MQIMPO(), new mq.MQPD(), "count", Buffer.alloc(8), done);
  });
  assert.deepEqual([body.toString(), value], ["body", 42]);
});

test("a publication reaches its subscriber", async () => {
  const Options = MQC.MQSO_CREATE | MQC.MQSO_MANAGED;
  const subscription = make(mq.MQSD, { Options, ObjectString: "dev/node/#" });
  const { hObj } = await mq.SubPromise(manager, null, subscription);
  const topic = make(mq.MQOD, { ObjectType: MQC.MQOT_TOPIC, ObjectString: "dev/node/news" });
  await mq.Put1Promise(manager, topic, new mq.MQMD(), new mq.MQPMO(), "news");

  assert.equal(get(hObj).toString(), "news");
});

test("a callback consumes in order", async () => {
  const sent = Array.from({ length: 50 }, (_, number) => `message ${number}`);
  const got = [];
  const consumed = new Promise((resolve, reject) => {
    const gmo = make(mq.MQGMO, { Options: MQC.MQGMO_WAIT, WaitInterval: MQC.MQWI_UNLIMITED });
    mq.Get(queue, new mq.MQMD(), gmo, (error, _queue, _gmo, _md, body) => {
      if (error) {
        reject(error);
      } else if (got.push(body.toString()) === sent.length) {
        resolve();
      }
    });
    mq.Ctl(manager, MQC.MQOP_START);
  });

  const producer = await connect();
  const target = make(mq.MQOD, { ObjectName: queueName });
  for (const body of sent) {
    await mq.Put1Promise(producer, target, new mq.MQMD(), new mq.MQPMO(), body);
  }
  await consumed;
  // The package loops for ever if one connection ends while another has a consumer.
  mq.GetDone(queue);
  await mq.DiscPromise(producer);
  assert.deepEqual(got, sent);
});

// The package has no PCF of its own, so the command is written here.
test("a PCF command is answered", async () => {
  const command = Buffer.concat([
    integers(MQC.MQCFT_COMMAND, 36, 1, MQC.MQCMD_INQUIRE_Q_MGR, 1, MQC.MQCFC_LAST, 0, 0, 1),
    integers(MQC.MQCFT_INTEGER_LIST, 20, MQC.MQIACF_Q_MGR_ATTRS, 1, MQC.MQCA_DEAD_LETTER_Q_NAME),
  ]);
  const server = make(mq.MQOD, { ObjectName: "SYSTEM.ADMIN.COMMAND.QUEUE" });
  const request = { Format: MQC.MQFMT_ADMIN, MsgType: MQC.MQMT_REQUEST, ReplyToQ: queueName };
  await mq.Put1Promise(manager, server, make(mq.MQMD, request), new mq.MQPMO(), command);

  const reply = get(queue, { Options: MQC.MQGMO_WAIT, WaitInterval: MQC.MQWI_UNLIMITED });
  assert.deepEqual([reply.readInt32LE(0), reply.readInt32LE(28)], [MQC.MQCFT_RESPONSE, 0]);
  assert.ok(reply.includes("DEV.DEAD.LETTER.QUEUE"));
});
