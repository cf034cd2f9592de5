//! What the verifier reports.

use crate::{
    function::ids::{BlockId, VReg},
    isa::InstError,
};

/// A rule that a machine function breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid machine function: {rule}, at {place}")]
pub struct VerifyError {
    /// The rule.
    pub rule: Rule,
    /// The block, and the text of the instruction if one is at fault.
    pub place: String,
}

/// What is wrong. Each message says it all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Rule {
    #[error("there is no block")]
    Empty,
    #[error("an edge leads to the entry, or to a block that never began")]
    BadTarget,
    #[error("two edges of one CFG lead to the same block, or more than two start here")]
    BadSuccessors,
    #[error("a back edge leads to {0}, which does not dominate it")]
    Irreducible(BlockId),
    #[error("a vector instruction follows a lane exit")]
    VectorAfterLaneExit,
    #[error("all lanes leave, with those of an earlier lane exit still active")]
    LanesLeaveTwice,
    #[error("a mask must be tested just before a branch on VCC, and nowhere else")]
    MisplacedTest,
    #[error("SCC is read, but its block has not written it or an exact instruction has destroyed it")]
    NoScc,
    #[error("{0} is defined twice")]
    Redefined(VReg),
    #[error("{0} is used where its definition does not dominate")]
    Undefined(VReg),
    #[error("{0} has a size that no register class has")]
    BadClass(VReg),
    #[error("the argument {0} overlaps another, or is not aligned")]
    BadArgument(VReg),
    #[error("the scratch descriptor is not four SGPRs that the first block defines")]
    BadScratch,
    #[error("an input of {0} is repeated, of the wrong size or bank, or not on an edge into its block")]
    BadPhiInput(VReg),
    #[error("a tuple has elements that cannot lie together in its registers")]
    BadTuple,
    #[error("the results and operands do not suit the operation")]
    BadShape,
    #[error("{0}")]
    Encoding(InstError),
}

pub(super) fn require(condition: bool, rule: Rule) -> Result<(), Rule> {
    if condition { Ok(()) } else { Err(rule) }
}
