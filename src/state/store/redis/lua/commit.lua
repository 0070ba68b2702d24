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
local NONE = {}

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

-- Each command costs as much as many lines of Lua, so a list is touched only if it changes, and then as little as may be.
local lists = {}
local function listAt(index)
  -- ZCARD also fails on a key of another type, while nothing has been written.
  lists[index] = lists[index] or { key = KEYS[index], size = call('ZCARD', KEYS[index]), added = 0 }
  return lists[index]
end

for _, step in ipairs(steps) do
  for _, index in ipairs(step.join or NONE) do listAt(index) end
  for _, index in ipairs(step.leave or NONE) do listAt(index) end
  if step.write == 'charge' then
    step.expiry, step.at = findBucket(step.buckets, step, now)
    if step.buckets[step.at] ~= step.expiry then listAt(step.quotaList) end
  end
  if step.quotaList and step.isNew then
    local list = listAt(step.quotaList)
    list.added = list.added + 1
    local excess = list.size + list.added - step.quotaMax
    if excess > 0 and excess > call('ZCOUNT', list.key, '-inf', nowText) then return { now, FULL } end
  end
end
if ARGV[2] == 'full' then return { now, FULL } end

local function join(index, name, expiry)
  local list = lists[index]
  -- A member that was there may now expire sooner than it did.
  if call('ZADD', list.key, expiry, name) == 0 or list.lastExpiry then list.isUncertain = true end
  list.lastExpiry = expiry
end

local function leave(step, name)
  for _, index in ipairs(step.leave or NONE) do
    call('ZREM', KEYS[index], name)
    lists[index].isUncertain = true
  end
end

local write = {}

function write.delete(step, key, name)
  call('DEL', key)
  leave(step, name)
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
  leave(step, name)
  for _, index in ipairs(step.join) do join(index, name, expiry) end
end

function write.charge(step, key, name)
  local buckets, expiry, index = step.buckets, step.expiry, step.at
  if buckets[index] == expiry then
    buckets[index + 1] = buckets[index + 1] + step.amount
    call('SET', key, cmsgpack.pack(buckets), 'KEEPTTL')
  else
    table.insert(buckets, index + 2, expiry)
    table.insert(buckets, index + 3, step.amount)
    call('SET', key, cmsgpack.pack(buckets), 'PXAT', buckets[#buckets - 1])
    join(step.quotaList, name, buckets[#buckets - 1])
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

for _, step in ipairs(steps) do
  local key = KEYS[step.key]
  if step.write then write[step.write](step, key, key:sub(plan.prefixLength + 1)) end
end

for _, list in pairs(lists) do
  -- A long list is trimmed one time in eight: by more than is added meanwhile, and too little to hold up the server.
  if list.size > 0 and (list.size < 128 or time[2] % 8 == 0) then
    local expired = call('ZCOUNT', list.key, '-inf', nowText)
    if expired > 0 then call('ZREMRANGEBYRANK', list.key, '0', math.min(expired, #steps + 64) - 1) end
  end
  -- A list goes when its last member does.
  if list.isUncertain then
    local lastExpiry = call('ZRANGE', list.key, '-1', '-1', 'WITHSCORES')[2]
    if lastExpiry then call('PEXPIREAT', list.key, lastExpiry) end
  elseif list.size == 0 and list.lastExpiry then
    call('PEXPIREAT', list.key, list.lastExpiry)
  elseif list.lastExpiry then
    call('PEXPIREAT', list.key, list.lastExpiry, 'GT')
  end
end
return { now, COMMITTED }
