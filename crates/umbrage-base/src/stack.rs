//! Room for deep recursion.

/// Runs `work` on a thread with a stack of its own, so that the caller's may stay small. Gives `None` if the system has
/// no such thread to give.
pub fn on_large_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> Option<T> {
    std::thread::scope(|scope| {
        let outcome = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work).ok()?.join();
        Some(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
