//! What the graph knows of the standard library, and of the crates that stand in for parts of it.

use crate::language::Passage;

pub(super) const CRATES: [&str; 5] = ["alloc", "core", "proc_macro", "std", "test"];

// What syntax does to a value is written as the call of a method that no type can declare.
/// `?`, and the patterns `Some`, `Ok` and `Ready`.
pub(super) const UNWRAP: &str = "?";
pub(super) const AWAIT: &str = ".await";
pub(super) const INDEX: &str = "[]";
/// What a loop takes from it.
pub(super) const ELEMENT: &str = "for";
/// What a method such as `map` hands to its closure.
pub(super) const ARGUMENT: &str = "||";
/// The holder of a trait that holds the other bounds of a type parameter.
pub(super) const BOUNDS: &str = "+";
const ENTRIES: &str = "(_, _)";

pub(super) const MEMBERS: &str = "\
    0 1 2 3 4 5 6 7 8 9 abs add all and and_then any append arg args as_bytes as_deref as_fd \
    as_mut as_mut_ptr as_path as_ptr as_raw_fd as_raw_handle as_raw_socket as_ref as_slice \
    as_str borrow borrow_mut bytes capacity cast chain chars checked_add checked_sub chunks \
    clear clone cloned cmp collect compare_exchange compare_exchange_weak contains contains_key \
    copied count dedup default deref deref_mut display drain drop duration_since elapsed end \
    ends_with entry enumerate eq err exists expect extend extension fetch_add fetch_and fetch_or \
    fetch_sub field file_name fill filter filter_map find find_map finish first flat_map flatten \
    flush fmt fold for_each from from_str get get_mut get_or_init get_ref hash id index insert \
    inspect into into_inner into_iter is_dir is_empty is_err is_file is_none is_ok is_pending \
    is_ready is_some iter iter_mut join keys kind last len lines load lock map map_err map_or \
    matches max metadata min ne new next notify_all notify_one nth ok ok_or or or_else output \
    parent parse partial_cmp path peek poll pop pop_back pop_front position push push_back \
    push_front push_str read read_exact read_line read_to_end read_to_string recv remove repeat \
    replace reserve resize retain rev reverse seek send set size_hint skip sort source spawn \
    split split_at split_off start starts_with status stderr stdin stdout store strip_prefix sub \
    sum swap take then to_owned to_string to_vec trim truncate try_from try_into try_lock \
    try_recv unwrap unwrap_or upgrade values wait wake wake_by_ref waker with with_capacity \
    write write_all write_fmt write_str zip";

/// The types that hold another, by what can be done with them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Pointer,
    Pin,
    Weak,
    /// `Option`, `Result` and their like.
    Fallible,
    Lock,
    Once,
    Sequence,
    /// It holds its values.
    Map,
    Iterator,
    /// An iterator over pairs. It holds the second of each.
    Entries,
    Future,
}

impl Holder {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "Arc" | "AssertUnwindSafe" | "Box" | "Cow" | "Lazy" | "LazyCell" | "LazyLock"
            | "ManuallyDrop" | "MutexGuard" | "Rc" | "Ref" | "RefMut" | "RwLockReadGuard"
            | "RwLockWriteGuard" => Self::Pointer,
            "Pin" => Self::Pin,
            "Weak" => Self::Weak,
            "Option" | "Poll" => Self::Fallible,
            ENTRIES => Self::Entries,
            "Mutex" | "NonNull" | "RefCell" | "RwLock" => Self::Lock,
            "OnceCell" | "OnceLock" => Self::Once,
            "BTreeSet" | "BinaryHeap" | "FxHashSet" | "HashSet" | "IndexSet" | "Vec"
            | "VecDeque" => Self::Sequence,
            "BTreeMap" | "FxHashMap" | "HashMap" | "IndexMap" => Self::Map,
            "DoubleEndedIterator"
            | "ExactSizeIterator"
            | "IntoIterator"
            | "Iterator"
            | "Peekable" => Self::Iterator,
            "BoxFuture" | "Future" => Self::Future,
            _ if name.ends_with("Result") => Self::Fallible,
            _ => return None,
        })
    }
}

pub(super) fn passage(holder: Option<&str>, method: &str) -> Passage {
    use Holder::{
        Entries, Fallible, Future, Iterator, Lock, Map, Once, Pin, Pointer, Sequence, Weak,
    };
    let Some(name) = holder else {
        return match method {
            // `lock` is taken to give the guard, so that an `unwrap` after it has to do nothing.
            "clone" | "default" | "expect" | "new" | "to_owned" | "unwrap" | "with_capacity" => {
                Passage::Same
            }
            AWAIT | INDEX => Passage::Associated("Output"),
            ELEMENT => Passage::Associated("Item"),
            // What a foreign variant such as `Cow::Owned` holds need not be foreign.
            _ if method.starts_with(|first: char| first.is_ascii_digit()) => Passage::Open,
            _ => Passage::Through("Target"),
        };
    };
    let Some(holder) = Holder::named(name) else {
        return match name {
            BOUNDS => Passage::Forward,
            // A tuple is a holder for each slot, named by its position.
            _ if name == method => Passage::Content,
            _ => Passage::Open,
        };
    };
    match (holder, method) {
        (_, "clone") | (Pin, "as_mut" | "as_ref") => Passage::Same,
        (Pointer, "as_mut" | "as_ref") => Passage::Content,
        (Pin, "get_mut" | "get_ref" | "get_unchecked_mut") => Passage::Content,
        (Pointer | Pin, _) => Passage::Forward,
        (Weak, "upgrade") | (Once, "get" | "get_mut") => Passage::Into("Option"),
        (Once, "get_or_init") | (Future, AWAIT) => Passage::Content,
        (
            Lock,
            "as_mut" | "as_ref" | "borrow" | "borrow_mut" | "get_mut" | "into_inner" | "lock"
            | "read" | "write",
        ) => Passage::Content,
        (
            Fallible,
            UNWRAP
            | ARGUMENT
            | ELEMENT
            | "expect"
            | "get_or_insert"
            | "get_or_insert_default"
            | "get_or_insert_with"
            | "or_default"
            | "or_insert"
            | "or_insert_with"
            | "unwrap"
            | "unwrap_or"
            | "unwrap_or_default"
            | "unwrap_or_else",
        ) => Passage::Content,
        (
            Fallible,
            "as_mut" | "as_ref" | "cloned" | "context" | "copied" | "filter" | "inspect"
            | "inspect_err" | "map_err" | "ok" | "ok_or" | "ok_or_else" | "or" | "or_else"
            | "replace" | "take" | "with_context",
        ) => Passage::Same,
        (Fallible | Sequence, "drain" | "into_iter" | "iter" | "iter_mut")
        | (Map, "into_values" | "values" | "values_mut") => Passage::Into("Iterator"),
        (Sequence | Iterator, ELEMENT | ARGUMENT) | (Sequence | Map, INDEX) => Passage::Content,
        (Map, "drain" | "into_iter" | "iter" | "iter_mut") | (Iterator, "enumerate") => {
            Passage::Into(ENTRIES)
        }
        (Map | Entries, ELEMENT) | (Entries, ARGUMENT) => Passage::Into("1"),
        (Entries, "filter" | "rev" | "skip" | "take") => Passage::Same,
        (Sequence, "as_mut_slice" | "as_slice" | "to_vec") => Passage::Same,
        (
            Sequence,
            "back" | "first" | "first_mut" | "front" | "get" | "get_mut" | "last" | "last_mut"
            | "pop" | "pop_back" | "pop_front",
        )
        | (Map, "entry" | "get" | "get_mut" | "remove")
        | (
            Iterator,
            "find" | "last" | "max" | "max_by_key" | "min" | "min_by_key" | "next" | "next_back"
            | "nth" | "peek",
        ) => Passage::Into("Option"),
        (
            Iterator,
            "by_ref" | "chain" | "cloned" | "collect" | "copied" | "filter" | "into_iter"
            | "peekable" | "rev" | "skip" | "skip_while" | "take" | "take_while",
        ) => Passage::Same,
        _ => Passage::Closed,
    }
}

/// Whether the closure that this method ends with is handed what the receiver holds.
pub(super) fn hands_content(method: &str) -> bool {
    matches!(
        method,
        "all"
            | "and_then"
            | "any"
            | "filter"
            | "filter_map"
            | "find"
            | "find_map"
            | "flat_map"
            | "for_each"
            | "inspect"
            | "is_none_or"
            | "is_ok_and"
            | "is_some_and"
            | "map"
            | "map_or"
            | "map_or_else"
            | "map_while"
            | "max_by_key"
            | "min_by_key"
            | "position"
            | "retain"
            | "skip_while"
            | "sort_by_key"
            | "sort_unstable_by_key"
            | "take_while"
            | "try_for_each"
    )
}

/// A bound that says nothing of the methods that the repository gives to a type.
pub(super) fn is_marker(name: &str) -> bool {
    matches!(
        name,
        "Clone"
            | "Copy"
            | "Debug"
            | "Default"
            | "Display"
            | "Eq"
            | "Hash"
            | "Ord"
            | "PartialEq"
            | "PartialOrd"
            | "RefUnwindSafe"
            | "Send"
            | "Sized"
            | "Sync"
            | "Unpin"
            | "UnwindSafe"
    )
}

/// A lower-case name that starts a path, and is no module.
pub(super) fn is_primitive_or_tool(name: &str) -> bool {
    matches!(
        name,
        "bool"
            | "char"
            | "f32"
            | "f64"
            | "i8"
            | "i16"
            | "i32"
            | "i64"
            | "i128"
            | "isize"
            | "str"
            | "u8"
            | "u16"
            | "u32"
            | "u64"
            | "u128"
            | "usize"
            | "clippy"
            | "diagnostic"
            | "rustfmt"
    )
}
