// Prints the JSON that zigbee.py reads: every device that Zigbee2MQTT supports, with its exposed fields and what its
// converters make of some radio frames. Run it in the folder where the converters are installed, as zigbee.py shows.

import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(join(process.cwd(), "package.json"));
const { prepareDefinition, setLogger } = require("zigbee-herdsman-converters");
const { version } = require("zigbee-herdsman-converters/package.json");
const definitions = require("zigbee-herdsman-converters/devices/index").default;

const TUYA_BOOLEAN = 1;
const TUYA_ENUM = 4;
// Older Tuya definitions do not list their datapoints. Standard ones count from 1, and a maker's own from 101.
const USUAL_DATAPOINTS = [...range(1, 30), ...range(101, 130)];

function range(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function frame(cluster, type, data = {}) {
  return { cluster, type, data };
}

// A security sensor's zone status is 16 flags. It is sent with none set, and then with each one alone.
const ZONE_STATUSES = [0, ...range(0, 15).map((bit) => 1 << bit)];
const STANDARD_FRAMES = [
  ...ZONE_STATUSES.map((zonestatus) => frame("ssIasZone", "commandStatusChangeNotification", { zonestatus })),
  ...ZONE_STATUSES.map((zoneStatus) => frame("ssIasZone", "attributeReport", { zoneStatus })),
  ...[0, 1].map((occupancy) => frame("msOccupancySensing", "attributeReport", { occupancy })),
  ...[0, 1].map((onOff) => frame("genOnOff", "attributeReport", { onOff })),
  ...[0, 1].map((presentValue) => frame("genBinaryInput", "attributeReport", { presentValue })),
  ...range(0, 2).map((value) => frame("genOnOff", "commandTuyaAction", { value })),
  ...range(0, 3).map((armmode) => frame("ssIasAce", "commandArm", { armmode })),
  frame("ssIasAce", "commandEmergency"),
  frame("ssIasAce", "commandPanic"),
  frame("genOnOff", "commandOn"),
  frame("genOnOff", "commandOff"),
  frame("genOnOff", "commandOnWithTimedOff", { ctrlbits: 0, ontime: 1800, offwaittime: 0 }),
];

// Tuya devices report numbered datapoints. A definition does not give their types, so each is sent as two types.
function tuyaFrames(definition) {
  const datapoints = definition.meta?.tuyaDatapoints?.map(([dp]) => dp) ?? USUAL_DATAPOINTS;
  const values = [...range(0, 1).map((it) => [TUYA_BOOLEAN, it]), ...range(0, 5).map((it) => [TUYA_ENUM, it])];
  return datapoints.flatMap((dp) =>
    values.flatMap(([datatype, value]) => {
      const data = { dpValues: [{ dp, datatype, data: Buffer.from([value]) }] };
      return ["commandDataReport", "commandDataResponse"].map((type) => frame("manuSpecificTuya", type, data));
    }),
  );
}

// Converters remember things by a device's address. Each frame comes from a new one, so that none affects the next.
let devicesMade = 0;
function newDevice(definition) {
  const ieeeAddr = `0x${(devicesMade++).toString(16).padStart(16, "0")}`;
  const { modelID = definition.zigbeeModel?.[0], manufacturerName } = definition.fingerprint?.[0] ?? {};
  // The converters tell an endpoint from a device by the name of its class.
  const endpoint = Object.assign(new (class Endpoint {})(), { ID: 1, deviceIeeeAddress: ieeeAddr });
  endpoint.command = async () => {}; // some converters answer a frame before they read it
  const device = Object.assign(new (class Device {})(), { ieeeAddr, modelID, manufacturerName, meta: {} });
  return Object.assign(device, { endpoints: [endpoint], getEndpoint: () => endpoint });
}

// Some converters end a signal on a timer. Timers are collected here and run at once, with their delay noted.
let timers = [];
globalThis.setTimeout = (callback, milliseconds) => {
  const timer = { callback, seconds: milliseconds / 1000, unref: () => timer };
  timers.push(timer);
  return timer;
};
globalThis.clearTimeout = (timer) => {
  timers = timers.filter((it) => it !== timer);
};
globalThis.setInterval = () => ({ unref() {} });

// A converter may throw on a frame that its device never sends, such as a datapoint of the wrong type.
let errors = 0;
process.on("unhandledRejection", () => errors++);
async function attempt(call) {
  try {
    return await call();
  } catch {
    errors++;
  }
}

// What the hub would publish for one frame: `payload` at once, and `later` from timers.
async function convert(definition, converters, { cluster, type, data }) {
  const device = newDevice(definition);
  const endpoint = device.endpoints[0];
  const message = { cluster, type, data, device, endpoint, meta: { zclTransactionSequenceNumber: 1 } };
  const meta = { device, state: {}, deviceExposesChanged() {} };
  const payload = {};
  const later = [];
  let delay = null;
  const publish = (it) => (delay === null ? Object.assign(payload, it) : later.push({ seconds: delay, payload: it }));

  timers = [];
  for (const converter of converters) {
    publish(await attempt(() => converter.convert(definition, message, publish, {}, meta)));
  }
  for (const timer of timers.toSorted((a, b) => a.seconds - b.seconds)) {
    delay = timer.seconds;
    await attempt(timer.callback);
  }
  return { payload, later };
}

async function distinctReports(definition) {
  const reports = new Map();
  for (const sent of [...STANDARD_FRAMES, ...tuyaFrames(definition)]) {
    const converters = (definition.fromZigbee ?? []).filter(
      (it) => it.cluster === sent.cluster && [it.type].flat().includes(sent.type),
    );
    if (converters.length > 0) {
      const report = await convert(definition, converters, sent);
      reports.set(JSON.stringify(report), report);
    }
  }
  return [...reports.values()].filter((it) => Object.keys(it.payload).length > 0);
}

// A rebranded device that can be told apart by its fingerprint is listed by the hub under its own name and description.
function withRebrands(definition) {
  const rebrands = (definition.whiteLabel ?? []).filter((it) => it.fingerprint);
  const rebranded = ({ model, fingerprint, description = definition.description }) => {
    return { ...definition, model, fingerprint, description };
  };
  return [definition, ...rebrands.map(rebranded)];
}

setLogger({ debug() {}, info() {}, warning() {}, error() {} });
console.warn = () => {}; // a converter that bypasses the logger warns of every value that it does not know
const devices = [];
for (const definition of definitions.flatMap(withRebrands).map(prepareDefinition)) {
  const { model, description, exposes } = definition;
  devices.push({
    model,
    description,
    exposes: typeof exposes === "function" ? exposes({ isDummyDevice: true }, {}) : exposes,
    reports: await distinctReports(definition),
  });
}
console.log(JSON.stringify(devices));
console.error(`zigbee-herdsman-converters ${version}: ${devices.length} devices, ${errors} converter calls threw`);
