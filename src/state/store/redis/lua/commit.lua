#!lua
-- Checks every operation and only then writes, because a script that fails is not undone.
--   KEYS       the records, windows and lists that the plan names by index; first, if it has a stamp, the stamp's record
--   ARGV[1]    the plan, as JSON: see commit-plan.ts
--   ARGV[2]    'full' to check and not write, else 'room'
--   ARGV[3..]  the texts that the plan names by index, which pass through unparsed
-- Returns {now, code, ...}:
local COMMITTED = 0
local CONFLICT = 1 -- index, current record
local OVER_LIMIT = 2 -- index, milliseconds until it fits or -1 for never
local STALE_STAMP = 3
local LATE = 4
local FULL = 5
local HELD = 6

-- include shared.lua

local plan = cjson.decode(ARGV[1])
local steps = plan.steps

if now >= plan.before then return { now, LATE } end
if plan.stamp then
  local stamp, _, isHeld = currentStamp(KEYS[1], plan.epoch)
  for _, step in ipairs(steps) do
    if isHeld and step.write then return { now, HELD } end
  end
  if stamp ~= plan.stamp then return { now, STALE_STAMP } end
end

-- A window is {expiry, amount, expiry, amount, ...} in order of expiry, packed so that no digit is lost.
local function liveBuckets(key)
  local packed = call('GET', key)
  local buckets = packed and cmsgpack.unpack(packed) or {}
  local first = 1
  while buckets[first] and buckets[first] <= now do first = first + 2 end
  return first == 1 and buckets or { unpack(buckets, first) }
end

local function waitToFit(buckets, step)
  local room = step.max - step.amount
  if room < 0 then return -1 end
  for index = #buckets, 2, -2 do
    room = room - buckets[index]
    if room < 0 then return buckets[index - 1] - now end
  end
  return 0
end

-- The expiry of the bucket for a charge made at `chargedAt`, and the index of the last bucket up to it.
local function findBucket(buckets, step, chargedAt)
  local expiry = math.ceil((chargedAt + step.windowMs) / step.bucketMs) * step.bucketMs
  local index = #buckets - 1
  while index > 0 and buckets[index] > expiry do index = index - 2 end
  return expiry, index
end

for index, step in ipairs(steps) do
  local key = KEYS[step.key]
  if step.windowMs then
    step.buckets = liveBuckets(key)
    local wait = step.max and waitToFit(step.buckets, step) or 0
    if wait ~= 0 then return { now, OVER_LIMIT, index - 1, wait } end
    step.isNew = #step.buckets == 0
  else
    local revision = redis.pcall('HGET', key, 'revision') or nil
    if type(revision) == 'table' then step.wasBare, revision = true, recordAt(key)[1] end
    if revision ~= step.expected then return { now, CONFLICT, index - 1, recordAt(key) } end
    step.isNew = not step.expected
  end
end

-- Numbers that are used more than once are formatted once.
local nowText = string.format('%d', now)
local expired, lengths = {}, {}
for _, list in ipairs(plan.lists) do
  expired[list] = call('ZCOUNT', KEYS[list], '-inf', nowText)
end
for _, step in ipairs(steps) do
  local list = step.quotaList
  if list and step.isNew then
    lengths[list] = (lengths[list] or call('ZCARD', KEYS[list]) - expired[list]) + 1
    if lengths[list] > step.quotaMax then return { now, FULL } end
  end
end
if ARGV[2] == 'full' then return { now, FULL } end

local write = {}

function write.delete(step, key, name)
  call('DEL', key)
  for _, list in ipairs(step.leave) do call('ZREM', KEYS[list], name) end
end

function write.put(step, key, name)
  local expiry = string.format('%d', now + step.keepMs)
  if step.bare then
    call('SET', key, ARGV[step.texts + 1], 'PXAT', expiry)
  else
    if step.wasBare then call('DEL', key) end
    call('HSET', key, 'revision', step.revision, 'writtenAt', nowText,
      'lists', ARGV[step.texts], 'body', ARGV[step.texts + 1])
    call('PEXPIREAT', key, expiry)
  end
  for _, list in ipairs(step.leave) do call('ZREM', KEYS[list], name) end
  for _, list in ipairs(step.join) do call('ZADD', KEYS[list], expiry, name) end
end

function write.charge(step, key, name)
  local buckets = step.buckets
  local expiry, index = findBucket(buckets, step, now)
  if buckets[index] == expiry then
    buckets[index + 1] = buckets[index + 1] + step.amount
    call('SET', key, cmsgpack.pack(buckets), 'KEEPTTL')
  else
    table.insert(buckets, index + 2, expiry)
    table.insert(buckets, index + 3, step.amount)
    call('SET', key, cmsgpack.pack(buckets), 'PXAT', buckets[#buckets - 1])
    call('ZADD', KEYS[step.quotaList], buckets[#buckets - 1], name)
  end
end

function write.refund(step, key)
  local buckets = step.buckets
  local expiry, index = findBucket(buckets, step, step.chargedAt)
  if buckets[index] == expiry then
    buckets[index + 1] = math.max(buckets[index + 1] - step.amount, 0)
    call('SET', key, cmsgpack.pack(buckets), 'KEEPTTL')
  end
end

-- Trims more than this commit can add, and little enough not to hold up the server.
for _, list in ipairs(plan.lists) do
  if expired[list] > 0 then
    call('ZREMRANGEBYRANK', KEYS[list], '0', math.min(expired[list], #steps + 64) - 1)
  end
end
for _, step in ipairs(steps) do
  local key = KEYS[step.key]
  if step.write then write[step.write](step, key, key:sub(plan.prefixLength + 1)) end
end
-- A list goes when its last member does.
for _, list in ipairs(plan.lists) do
  local lastExpiry = call('ZRANGE', KEYS[list], '-1', '-1', 'WITHSCORES')[2]
  if lastExpiry then call('PEXPIREAT', KEYS[list], lastExpiry) end
end
return { now, COMMITTED }
