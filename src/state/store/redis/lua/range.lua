#!lua flags=no-writes
-- Counts the members of a list in a range, and names the last of them.
--   KEYS[1]    the list
--   ARGV[1..2] the range of remaining life: more than, at most
--   ARGV[3]    how many members to name; if negative, the first ones
--   ARGV[4..5] if given, the expiry and name of a place that the members precede; if they are the first ones, follow
-- Returns {now, count, {{name, expiry}, ...}}, the last member first.

-- include shared.lua

local list = KEYS[1]

-- Lua's own comparison follows the locale, and a sorted set does not.
local function precedes(a, b)
  for index = 1, math.min(#a, #b) do
    if a:byte(index) ~= b:byte(index) then return a:byte(index) < b:byte(index) end
  end
  return #a < #b
end

-- Searches among the ties, because the member at that place may be gone.
local function countBefore(expiry, name)
  local low, high = call('ZCOUNT', list, '-inf', '(' .. expiry), call('ZCOUNT', list, '-inf', expiry)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if precedes(call('ZRANGE', list, middle, middle)[1], name) then low = middle + 1 else high = middle end
  end
  return low
end

local from = call('ZCOUNT', list, '-inf', now + ARGV[1])
local to = call('ZCOUNT', list, '-inf', now + ARGV[2])
local isAscending = tonumber(ARGV[3]) < 0
if ARGV[4] and isAscending then
  -- No name lies between a name and that name with a zero byte added.
  from = math.max(from, countBefore(ARGV[4], ARGV[5] .. '\0'))
elseif ARGV[4] then
  to = math.min(to, countBefore(ARGV[4], ARGV[5]))
end
local count = math.max(to - from, 0)

local members = {}
local wanted = math.min(count, math.abs(tonumber(ARGV[3])))
if isAscending then to = from + wanted end
if wanted > 0 then
  local flat = call('ZRANGE', list, to - wanted, to - 1, 'WITHSCORES')
  for index = #flat, 2, -2 do
    members[#members + 1] = { flat[index - 1], tonumber(flat[index]) }
  end
end
return { now, count, members }
