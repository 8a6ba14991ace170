//! Expressions: the walk over them, literals, names, and the values of constant ones.

use smallvec::SmallVec;
use umbrage_base::{List, Name, Rule, Span, codes};
use umbrage_hlsl_ir::{
    ExprId, ExprKind, Literal, Modifiers, Numeric, Scalar, StmtKind, Storage, TypeId, Variable, VariableId,
    evaluate,
};

use super::constants::NamedConstant;
use super::symbols::SymbolKind;
use super::{ScopeSymbol, TypeChecker};
use crate::ast::{self, ExprKind as Written, Identifier};
use crate::literal;

pub(super) type CallOperands = SmallVec<[ExprId; 8]>;

impl TypeChecker<'_> {
    pub(super) fn expr(&mut self, id: ast::ExprId) -> ExprId {
        let ast::Expr { kind, span } = self.ast[id];
        if !self.descend(span) {
            return self.poison(span);
        }
        let expr = match kind {
            Written::Name(name) => self.name(Identifier { name, span }),
            Written::Integer(text) => self.integer(text, span),
            Written::Float(text) => self.float(text, span),
            Written::Character(text) => self.character(text, span),
            Written::Bool(value) => self.literal(Literal::Bool(value), Scalar::Bool, span),
            Written::String(parts) => self.string(parts, span),
            Written::Member(base, name) => self.member(base, Identifier { name, span }),
            Written::Index(base, index) => self.index(base, index, span),
            Written::Call(name, arguments) => self.call(Identifier { name, span }, arguments),
            Written::MethodCall(method, arguments) => self.method_call(method, arguments, span),
            Written::Apply(callee, arguments) => self.apply(callee, arguments, span),
            Written::Path(path) => match self.path_symbol(path) {
                Some(symbol) => self.value_of_symbol(symbol, self.ast[path].word),
                None => self.misnamed(self.ast[path].word, SymbolKind::Variable),
            },
            Written::SizeOf(operand) => self.size_of(operand, span),
            Written::Declared(declaration) => self.declared_condition(declaration, span),
            Written::Construct(ty, arguments) => self.construct(ty, arguments, span),
            Written::Cast(ty, value) => {
                let (ty, value) = (self.resolve_type(ty).ty, self.expr(value));
                self.explicit_cast(value, ty, span)
            }
            Written::Plus(value) => self.unary(None, value, span),
            Written::Unary(op, value) => self.unary(Some(op), value, span),
            Written::Binary(..) | Written::Comma(..) => self.operator_chain(id),
            Written::Step { op, target, postfix } => self.step(op, target, postfix, span),
            Written::Assign(op, target, value) => self.assign(op, target, value, span),
            Written::Conditional(..) => self.conditional_chain(id),
            Written::Braces(_) | Written::Omitted | Written::Type(_) | Written::MemberTemplate(..) => {
                self.fail(codes::SYNTAX, span, "expected an expression")
            }
            Written::Null | Written::Assembly(_) => self.effect_object(span),
            Written::Numbered(number, rest) => {
                let name = self.intern_name(&[self.text(number), self.text(rest)].concat());
                self.named_value(Identifier { name, span })
            }
            Written::States(..) if self.options.has(Rule::IgnoredEffects) => {
                self.fail(codes::SYNTAX, span, "a state block must be all of an initialiser")
            }
            Written::States(keyword, states) => self.state_block(keyword, states, span),
            Written::Compile(name, call) => self.compile(Identifier { name, span }, call),
        };
        self.depth -= 1;
        expr
    }

    pub(super) fn expr_as(&mut self, id: ast::ExprId, ty: TypeId) -> ExprId {
        let expr = self.expr(id);
        self.convert(expr, ty)
    }

    /// Checks each argument, and goes on with them unless any has an error.
    pub(super) fn with_operands(
        &mut self,
        written: List<ast::ExprId>,
        span: Span,
        then: impl FnOnce(&mut Self, &mut CallOperands) -> ExprId,
    ) -> ExprId {
        let mut operands = CallOperands::new();
        if self.operands(written, &mut operands) { then(self, &mut operands) } else { self.poison(span) }
    }

    /// Checks each argument, and says whether all are sound.
    pub(super) fn operands(&mut self, written: List<ast::ExprId>, operands: &mut CallOperands) -> bool {
        let mut is_sound = true;
        for &operand in &self.ast[written] {
            let operand = self.expr(operand);
            is_sound &= !self.is_faulty(self.ty(operand));
            operands.push(operand);
        }
        is_sound
    }

    pub(super) fn literal(&mut self, value: Literal, scalar: Scalar, span: Span) -> ExprId {
        self.add(ExprKind::Literal(value), Numeric::scalar(scalar).id(), span)
    }

    fn integer(&mut self, text: Name, span: Span) -> ExprId {
        let (value, suffix) = literal::integer(self.text(text));
        if self.options.has(Rule::Integers64Bit) {
            let scalar =
                self.integer_type(value, &suffix.to_ascii_lowercase(), self.text(text).starts_with('0'));
            let value = match scalar {
                Scalar::Int => (value as i32).into(),
                Scalar::Uint => (value as u32).into(),
                _ => value as i64,
            };
            return self.literal(Literal::Int(value), scalar, span);
        }
        // In FXC, hexadecimal and octal numbers are unsigned unless they end in `l`.
        let is_decimal =
            !self.text(text).starts_with('0') || self.text(text).bytes().all(|digit| digit == b'0');
        let is_unsigned = if suffix.is_empty() { !is_decimal } else { suffix.contains(['u', 'U']) };
        if value > u32::MAX.into() || suffix.ends_with("64") {
            return self.fail(codes::SYNTAX, span, "an integer must fit in 32 bits");
        }
        self.literal(
            Literal::Int(value as i64),
            if is_unsigned { Scalar::Uint } else { Scalar::LiteralInt },
            span,
        )
    }

    /// The type of one of DXC's integer literals. As in C, one that is not decimal becomes unsigned before it widens.
    /// Before 202x only `ll` widens one that has a suffix, and the high bits of any other are lost.
    fn integer_type(&self, value: u64, suffix: &str, may_be_unsigned: bool) -> Scalar {
        let is_typed = self.options.has(Rule::TypedLiterals);
        let (is_unsigned, is_long) =
            (suffix.contains('u'), suffix.contains(if is_typed { "l" } else { "ll" }));
        match value {
            _ if suffix.is_empty() && !is_typed => Scalar::LiteralInt64,
            _ if !is_typed && !is_long => {
                if is_unsigned || may_be_unsigned && (value as i32) < 0 {
                    Scalar::Uint
                } else {
                    Scalar::Int
                }
            }
            ..=0x7fff_ffff if !is_unsigned && !is_long => Scalar::Int,
            ..=0xffff_ffff if (is_unsigned || may_be_unsigned) && !is_long => Scalar::Uint,
            ..=0x7fff_ffff_ffff_ffff if !is_unsigned => Scalar::Int64,
            _ => Scalar::Uint64,
        }
    }

    fn float(&mut self, text: Name, span: Span) -> ExprId {
        let (value, suffix) = literal::float(self.text(text));
        let scalar = match suffix {
            Some(b'f') => Scalar::Float,
            Some(b'h') if self.options.has(Rule::Native16BitTypes) => Scalar::Float16,
            Some(b'h') if self.options.has(Rule::HalvesGiveFloats) => Scalar::Float,
            Some(b'h') => Scalar::Half,
            Some(_) if self.options.has(Rule::DoublesAreFloats) => Scalar::Float,
            Some(_) => Scalar::Double,
            None if self.options.has(Rule::TypedLiterals) => Scalar::Float,
            None => Scalar::LiteralFloat,
        };
        self.literal(Literal::Float(value), scalar, span)
    }

    fn character(&mut self, text: Name, span: Span) -> ExprId {
        self.literal(Literal::Int(literal::character(self.text(text)).into()), Scalar::Uint, span)
    }

    fn string(&mut self, parts: List<Identifier>, span: Span) -> ExprId {
        if self.options.has(Rule::CheckedEscapes)
            && let Some(part) = self.ast[parts].iter().find(|it| literal::has_bad_escape(self.text(it.name)))
        {
            self.error(codes::SYNTAX, part.span, "an escape in this string gives no value from 0 to 255");
        }
        let text: String = self.ast[parts].iter().map(|part| literal::string(self.text(part.name))).collect();
        let (text, ty) = (self.intern_name(&text), self.string_type());
        self.add(ExprKind::String(text), ty, span)
    }

    fn name(&mut self, word: Identifier) -> ExprId {
        match self.lookup(word) {
            Some(symbol) => self.value_of_symbol(symbol, word),
            None if self.body.in_state => self.named_value(word),
            None if let Some(flag) = self.predeclared_flag(word) => flag,
            None => self.misnamed(word, SymbolKind::Variable),
        }
    }

    pub(super) fn value_of_symbol(&mut self, symbol: ScopeSymbol, word: Identifier) -> ExprId {
        match symbol {
            ScopeSymbol::Variable(id) if self.initialising == Some(id) => self.own_name(id, word),
            ScopeSymbol::Variable(id) => {
                self.note_use(id, word.span);
                self.module.add_load(id, word.span)
            }
            ScopeSymbol::Constant(index) => {
                let NamedConstant { value, ty, .. } = self.constants[index as usize];
                self.add(ExprKind::Literal(value), ty, word.span)
            }
            ScopeSymbol::Field(index) => {
                let base = self.this(word);
                self.field_of(base, index, word.span)
            }
            ScopeSymbol::BitField(index) => {
                let base = self.this(word);
                self.bit_field_of(base, index, word.span)
            }
            _ => self.wrong_kind(word, symbol, SymbolKind::Variable),
        }
    }

    /// A variable's name in its own initialiser.
    fn own_name(&mut self, id: VariableId, word: Identifier) -> ExprId {
        let ty = self.module.variables[id].ty;
        if self.rules().unsized_element(ty).is_some() {
            return self.fail(
                codes::UNINITIALISED,
                word.span,
                "this array is used before its initialiser has given it a length",
            );
        }
        self.module.variables[id].varying.modifiers |= Modifiers::IN_OWN_INITIALISER;
        self.module.add_load(id, word.span)
    }

    /// The object of the current method, for the sake of one of its members.
    pub(super) fn this(&mut self, member: Identifier) -> ExprId {
        match self.body.this {
            Some(this) => self.module.add_load(this, member.span),
            None => self.fail(
                codes::MEMBER_NEEDS_OBJECT,
                member.span,
                format!("`{}` is not static, so it needs an object", self.text(member.name)),
            ),
        }
    }

    /// Whether a value can be a default: made of constants, strings and what only effects give a meaning.
    pub(super) fn is_constant(&self, expr: ExprId) -> bool {
        match self.module.exprs[expr].kind {
            ExprKind::Literal(_) | ExprKind::String(_) | ExprKind::Opaque => true,
            ExprKind::Construct(parts) => {
                self.module.expr_lists[parts].iter().all(|&part| self.is_constant(part))
            }
            ExprKind::Cast(value) | ExprKind::Unary(_, value) => self.is_constant(value),
            _ => {
                self.holds_error(expr)
                    || !self.has_objects(self.ty(expr)) && evaluate(self.module, expr).is_some()
            }
        }
    }

    /// A local variable for what one written expression becomes.
    pub(super) fn temporary(&mut self, ty: TypeId, span: Span) -> ExprId {
        let mut variable = Variable::new(self.intern_name("temporary"), ty, span, Storage::Local);
        variable.varying.modifiers = Modifiers::WRITTEN;
        if self.body.function.is_none() {
            variable.storage = Storage::Static;
        }
        let id = self.module.variables.push(variable);
        match self.body.function {
            Some(_) => self.emit(StmtKind::Declare(id), span),
            None => self.module.statics.push(id),
        }
        self.module.add_load(id, span)
    }

    pub(super) fn constant_scalar(&self, expr: ExprId) -> Option<Literal> {
        self.ty(expr).numeric().filter(|numeric| numeric.components() == 1)?;
        match self.module.exprs[expr].kind {
            ExprKind::Literal(value) => Some(value),
            // The error has been reported, and any value will do.
            _ if self.holds_error(expr) => Some(Literal::Int(1)),
            _ => evaluate(self.module, expr)?.first().copied(),
        }
    }

    pub(super) fn constant_integer(&self, expr: ExprId) -> Option<i64> {
        Some(match self.constant_scalar(expr)? {
            Literal::Bool(value) => value.into(),
            Literal::Int(value) => value,
            Literal::Float(value) => value as i64,
        })
    }

    pub(super) fn constant_u32(&mut self, written: ast::ExprId) -> Option<u32> {
        let expr = self.expr(written);
        self.constant_integer(expr)?.try_into().ok()
    }
}
