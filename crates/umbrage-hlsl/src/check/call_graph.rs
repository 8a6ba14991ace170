//! Which functions call which, and the faults that count only in a function that is called.

use umbrage_base::{Diagnostic, Handle, Span};
use umbrage_hlsl_ir::FunctionId;

#[derive(Clone, Default)]
pub(super) struct CallGraph {
    calls: Vec<CallEdge>,
    /// What FXC reports only of functions that the entry point reaches.
    if_reached: Vec<(FunctionId, Diagnostic)>,
}

#[derive(Clone)]
struct CallEdge {
    caller: Option<FunctionId>,
    callee: FunctionId,
    span: Span,
}

/// What a walk meets. A span is that of the call.
pub(super) enum CallFinding {
    Reached(FunctionId, Span),
    Recursion(FunctionId, Span),
    Fault(Diagnostic),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CallVisit {
    Unreached,
    OnPath,
    Done,
}

impl CallGraph {
    /// A call with no caller is a root: an entry point, or a call in a global's initialiser.
    pub(super) fn add_call(&mut self, caller: Option<FunctionId>, callee: FunctionId, span: Span) {
        self.calls.push(CallEdge { caller, callee, span });
    }

    pub(super) fn report_if_reached(&mut self, function: FunctionId, diagnostic: Diagnostic) {
        self.if_reached.push((function, diagnostic));
    }

    /// Goes depth first from the roots, and then gives the faults of the functions that it reached.
    pub(super) fn walk(mut self, functions: usize, mut found: impl FnMut(CallFinding)) {
        self.calls.sort_by_key(|call| call.caller);
        let calls_of = |caller| {
            let first = self.calls.partition_point(|call| call.caller < caller);
            self.calls[first..].iter().take_while(move |call| call.caller == caller)
        };
        let mut visits = vec![CallVisit::Unreached; functions];
        let mut path = vec![(None, calls_of(None))];
        while let Some((caller, rest)) = path.last_mut() {
            let Some(&CallEdge { callee, span, .. }) = rest.next() else {
                caller.inspect(|caller: &FunctionId| visits[caller.index()] = CallVisit::Done);
                path.pop();
                continue;
            };
            match visits[callee.index()] {
                CallVisit::Done => {}
                CallVisit::OnPath => found(CallFinding::Recursion(callee, span)),
                CallVisit::Unreached => {
                    visits[callee.index()] = CallVisit::OnPath;
                    found(CallFinding::Reached(callee, span));
                    path.push((Some(callee), calls_of(Some(callee))));
                }
            }
        }
        for (function, diagnostic) in self.if_reached {
            if visits[function.index()] != CallVisit::Unreached {
                found(CallFinding::Fault(diagnostic));
            }
        }
    }
}
