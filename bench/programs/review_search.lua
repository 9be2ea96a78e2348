-- Parses JSON orders from standard input, then builds a completion trie and a phrase model
-- of their reviews. The parser handles only what the input uses: no escapes, no floats.

local function parse(text, at)
    at = text:find("%S", at)
    local first = text:sub(at, at)
    if first == '"' then
        return text:match('^"([^"]*)"()', at)
    elseif first ~= "{" and first ~= "[" then
        local digits, after = text:match("^(%d+)()", at)
        return tonumber(digits), after
    end
    local result = {}
    if text:find("^.[%]}]", at) then
        return result, at + 2
    end
    repeat
        local key = #result + 1
        if first == "{" then
            key, at = parse(text, at + 1)
        end
        result[key], at = parse(text, at + 1)
    until text:sub(at, at) ~= ","
    return result, at + 1
end

local function child(parent, key)
    parent[key] = parent[key] or {}
    return parent[key]
end

local function sorted_keys(map)
    local keys = {}
    for key in pairs(map) do
        keys[#keys + 1] = key
    end
    table.sort(keys)
    return keys
end

local orders, postings, followers = {}, {}, {}
for line in io.lines() do
    local order = parse(line, 1)
    orders[order.id] = order
    local previous = "^"
    for word in order.review:gmatch("%a+") do
        table.insert(child(postings, word), order.id)
        local counts = child(followers, previous)
        counts[word] = (counts[word] or 0) + 1
        previous = word
    end
end

local trie = {}
for _, word in ipairs(sorted_keys(postings)) do
    local node = trie
    for letter in word:gmatch(".") do
        node = child(node, letter)
    end
    node["$"] = word
end

local function describe(word)
    local phrases, cities = {}, {}
    for _, follower in ipairs(sorted_keys(followers[word] or {})) do
        phrases[#phrases + 1] = ("%s %s:%d"):format(word, follower, followers[word][follower])
    end
    for _, id in ipairs(postings[word]) do
        cities[orders[id].city] = true
    end
    return table.concat(phrases, ",") .. " in " .. #sorted_keys(cities) .. " cities"
end

local function walk(node)
    for _, letter in ipairs(sorted_keys(node)) do
        if letter == "$" then
            io.write(describe(node[letter]), "\n")
        else
            walk(node[letter])
        end
    end
end
walk(trie)
