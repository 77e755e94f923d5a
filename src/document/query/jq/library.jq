# What jq has and jaq lacks, or gives another result for.

def _divisor: if . == 0 then error("cannot divide by zero") end;
def _integer: if isnumber then if . < 0 then ceil else floor end end;
def _at(container; $key): container | _key($key) as $key | _member($key);
def _try_at(container; $key): container | (_key($key))? as $key | _member($key);
def _slice($from; $to): {"start": ($from | if isnumber then floor end), "end": ($to | if isnumber then ceil end)};
def _name: if isstring | not then error("an object's key must be a string") end;
def _list: _key(0) as $index | .;
def _update(paths; change): _make_room([path(paths)]) | paths |= change;
def first: _at(.; 0);
def last: _at(.; -1);
def nth($index): _at(.; $index);
def getpath($path): reduce $path[] as $key (.; _at(.; $key));
def _has($key): has($key);
def has($key): _has(_key($key));

# An integer has no negative zero, so a zero is computed again as a float.
def _negative: if . == 0 then . * -1.0 | _whole else -. end;
def _product(left; $right): left | . as $left | . * $right | if . == 0 then $left * 1.0 * $right end | _whole;
def _signed(f): . as $exact | f | if . == 0 then $exact * 0.0 | _whole end;
def _floor: floor;
def floor: _signed(_floor);
def _ceil: ceil;
def ceil: _signed(_ceil);
def _round: round;
def round: _signed(_round);
def _length: length;
def length: if isnumber and . < 0 then -. else _length end;
def _tonumber: tonumber;
def tonumber: if . == "-0" then 0 | _negative else _tonumber end;

def _add(f): add(f);
def add(f): _add(f) | _whole;
def add: add(.[]);

def _join($separator): join($separator);
def join($separator): map(if . == null then "" end) | _join($separator);
def _ltrimstr($start): ltrimstr($start);
def ltrimstr($start): if isstring and ($start | isstring) then _ltrimstr($start) end;
def _rtrimstr($suffix): rtrimstr($suffix);
def rtrimstr($suffix): if isstring and ($suffix | isstring) then _rtrimstr($suffix) end;

def _reverse: reverse;
def reverse: if . == null then [] elif isstring then explode | _reverse | implode else _reverse end;

def _named: reduce (.captures[] | select(.name)) as $group ({}; .[$group.name] = $group.string);
def match($pattern; $flags): _pieces($pattern; $flags)[] | objects;
def match($pattern): if $pattern | isarray then match($pattern[0]; $pattern[1]) else match($pattern; null) end;
def test($pattern; $flags): isempty(match($pattern; $flags)) | not;
def test($pattern): isempty(match($pattern)) | not;
def capture($pattern; $flags): match($pattern; $flags) | _named;
def capture($pattern): match($pattern) | _named;
def scan($pattern; $flags): match($pattern; "g" + $flags) | if .captures == [] then .string else [.captures[].string] end;
def scan($pattern): scan($pattern; null);
def splits($pattern; $flags): _pieces($pattern; "g" + $flags)[] | strings;
def splits($pattern): splits($pattern; null);
def split($pattern; $flags): [splits($pattern; $flags)];
def sub($pattern; text; $flags):
  reduce _pieces($pattern; $flags)[] as $piece (""; . + ($piece | if isobject then _named | text end));
def sub($pattern; text): sub($pattern; text; null);
def gsub($pattern; text; $flags): sub($pattern; text; "g" + $flags);
def gsub($pattern; text): sub($pattern; text; "g");

def _cell(quote): if . == null then "" elif isstring then quote elif . >= [] then error("a cell must be a scalar") end;
def _replace($old; $new): if . != "" then split($old) | join($new) end;
def @csv: map(_cell("\"" + _replace("\""; "\"\"") + "\"")) | join(",");
def @tsv:
  map(_cell(_replace("\\"; "\\\\") | _replace("\t"; "\\t") | _replace("\r"; "\\r") | _replace("\n"; "\\n")))
  | join("\t");

def from_entries:
  reduce .[] as $entry ({};
    ($entry | .key // .k // .name // .Name // .K // .Key | tostring) as $key
    | .[$key] = ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def with_entries(f): to_entries | map(f) | from_entries;

def setpath($path; $value): _make_room([$path]) | getpath($path) = $value;
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def leaf_paths: paths(scalars);

# From the back, so that each index still means the item that it meant.
def delpaths($paths):
  if any($paths[]; . == []) then null
  elif . == null then .
  else
    length as $length
    | ($paths | map(.[0] |= if isnumber and . < 0 then . + $length end) | group_by(.[0]) | reverse) as $groups
    | reduce $groups[] as $group (.;
        $group[0][0] as $key
        | if ($key | isobject) then .[$key] |= []
          elif ($key | isnumber and . < 0) or (has($key) | not) then .
          elif all($group[]; length > 1) then .[$key] |= delpaths($group | map(.[1:]))
          elif isobject then _without($key)
          else .[$key] |= empty
          end)
  end;
def del(f): delpaths([path(f)]);

def IN(candidates): . as $wanted | any(candidates; . == $wanted);
def IN(wanted; candidates): any(wanted; IN(candidates));
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);

def tostream:
  def events($path):
    if . >= [] and length > 0 then
      keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]
    else [$path, .]
    end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    ($event | length == 2) as $is_leaf
    | (if .is_whole then null else .value end | if $is_leaf then setpath($event[0]; $event[1]) end) as $value
    | {$value, is_whole: ($event[0] | length == (if $is_leaf then 0 else 1 end))};
    select(.is_whole).value);
