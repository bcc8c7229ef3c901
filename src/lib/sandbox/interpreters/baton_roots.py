"""The names that the Python of a Code node is given."""

import datetime

# Of the roots of expressions, those that are plain values.
FACTS = ["vars", "env", "workflow", "execution", "prevNode", "runIndex", "mode", "nodeId", "nodeVersion"]


class Fields(dict):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(f"There is no field '{name}'")
        return self[name]

    def __setattr__(self, name, value):
        self[name] = value

    def __delattr__(self, name):
        del self[name]

    def to_py(self):
        return convert(self, dict, list)


def read_field(owner, name):
    """For a name that dicts have too, such as `items`. As for a JavaScript object, the field comes first."""
    return owner[name] if isinstance(owner, Fields) and name in owner else getattr(owner, name)


class Values(list):
    length = property(len)

    def to_py(self):
        return convert(self, dict, list)


class Moment(datetime.datetime):
    def toISO(self):
        return self.isoformat(timespec="milliseconds")

    def toISODate(self):
        return self.date().isoformat()

    toString = __str__ = toISO


def convert(value, as_dict=Fields, as_list=Values):
    if isinstance(value, dict):
        return as_dict({key: convert(each, as_dict, as_list) for key, each in value.items()})
    if isinstance(value, list):
        return as_list(convert(each, as_dict, as_list) for each in value)
    return value


class Items:
    """`_input`, and the base of `_('Node')`."""

    def __init__(self, items, index):
        self._items, self._index = items, index

    def all(self):
        return self._items

    def first(self, *place):
        return next(iter(self.all(*place)), None)

    def last(self, *place):
        return next(reversed(self.all(*place)), None)

    @property
    def item(self):
        return self._items[self._index] if self._index < len(self._items) else None


class Node(Items):
    def __init__(self, name, seen, index):
        self._name, self._seen, self._index = name, seen, index
        self.isExecuted = seen["runCount"] > 0
        self.params = seen.get("params")

    def all(self, branchIndex=None, runIndex=-1):
        seen = self._seen
        if not self.isExecuted:
            raise LookupError(f"The node '{self._name}' has not run")
        outputs = seen["runs"][str(runIndex if runIndex >= 0 else seen["runCount"] + runIndex)]
        return outputs[seen["branch"] if branchIndex is None else branchIndex] or Values()

    def itemMatching(self, index):
        match = self._seen["matched"][self._seen["matches"][index]]
        if match and "failure" in match:
            raise LookupError(match["failure"]["message"])
        return match

    item = property(lambda self: self.itemMatching(self._index))
    json = property(lambda self: self.all()[min(self._index, len(self.all()) - 1)]["json"])

    def __getitem__(self, name):
        return getattr(self, name)


class Nodes:
    """`_('Node')` and `_node['Node']`."""

    def __init__(self, nodes, index):
        self._nodes, self._index = nodes, index

    def __call__(self, name):
        if name not in self._nodes:
            raise LookupError(f"There is no node '{name}'")
        return Node(name, self._nodes[name], self._index)

    __getitem__ = __call__


class CustomData:
    def __init__(self, entries):
        self.set, self.get, self.setAll, self.getAll = entries.__setitem__, entries.get, entries.update, entries.copy


class Roots:
    def __init__(self, job):
        self.job = job
        self.snapshot = job["snapshot"] if job["isNative"] else convert(job["snapshot"])
        self.variables = job.get("variables", {}) if job["isNative"] else convert(job.get("variables", {}))
        self.custom_data = dict(job["snapshot"].get("customData", {}))
        self.static_data = convert(job.get("staticData", {}))
        for index, item in enumerate(self.snapshot["input"]):
            item["pairedItem"] = {"item": index}

    def for_item(self, index):
        job, items = self.job, self.snapshot["input"]
        names = {"_item": items[index]} if job["perItem"] else {"_items": items}
        names.update({f"_{name}": value for name, value in self.variables.items()})
        return names if job["isNative"] else {**names, **self.helpers(index)}

    def helpers(self, index):
        job, snapshot = self.job, self.snapshot
        given, nodes = Items(snapshot["input"], index), Nodes(snapshot["nodes"], index)
        now = Moment.fromtimestamp(job["now"] / 1000, datetime.timezone(datetime.timedelta(minutes=job["offsetMinutes"])))
        names = {f"_{name}": snapshot["facts"][f"${name}"] for name in FACTS if f"${name}" in snapshot["facts"]}
        if "_execution" in names:
            names["_execution"]["customData"] = CustomData(self.custom_data)
        return {
            **names,
            **self.variables,
            **({"item": given.item} if job["perItem"] else {"items": given.all()}),
            "_": nodes,
            "_node": nodes,
            "_input": given,
            "_json": given.item and given.item["json"],
            "_binary": given.item and given.item.get("binary", Fields()),
            "_itemIndex": index,
            "_now": now,
            "_today": now.replace(hour=0, minute=0, second=0, microsecond=0),
            "_getWorkflowStaticData": self.static_data_of,
        }

    def static_data_of(self, scope):
        if scope not in ("global", "node"):
            raise ValueError("Static data is 'global' or 'node'")
        return self.static_data.setdefault("global" if scope == "global" else f"node:{self.job['nodeName']}", Fields())

    def changes(self):
        given = self.job.get("staticData", {})
        kept = {key: value for key, value in self.static_data.items() if value or key in given}
        return {"staticData": kept, "customData": self.custom_data}
