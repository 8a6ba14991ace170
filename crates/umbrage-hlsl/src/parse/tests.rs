//! A snapshot of the syntax tree, in a notation with every node in parentheses.

use umbrage_base::{List, Names};

use crate::ast::*;
use crate::preprocess::Preprocessor;
use crate::{NoIncludes, Options, Source};

struct TreePrinter<'a> {
    ast: &'a Ast,
    names: &'a Names,
}

fn node(parts: &[&str]) -> String {
    format!("({})", parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
}

impl TreePrinter<'_> {
    fn list<T: Copy>(&self, items: &[T], print: impl Fn(&Self, T) -> String) -> String {
        items.iter().map(|&item| print(self, item)).collect::<Vec<_>>().join(" ")
    }

    /// Each item on a line of its own, indented.
    fn lines<T: Copy>(&self, items: &[T], print: impl Fn(&Self, T) -> String) -> String {
        items.iter().map(|&item| format!("\n{}", print(self, item)).replace('\n', "\n  ")).collect()
    }

    fn word(&self, word: Identifier) -> String {
        self.names[word.name].to_owned()
    }

    fn item(&self, item: Item) -> String {
        let ast = self.ast;
        let items = |items: List<Item>| self.lines(&ast[items], Self::item);
        match item {
            Item::Empty => node(&[]),
            Item::Declaration(id) => self.declaration(id),
            Item::Function(id) => {
                let Function { result, word, parameters, body, .. } = ast[id];
                let parameters = self.list(&ast[parameters], Self::declaration);
                let body = body.map(|body| self.lines(&ast[body], Self::stmt)).unwrap_or_default();
                node(&["function", &self.ty(result), &self.word(word), &parameters, &body])
            }
            Item::Buffer(id) => {
                node(&["buffer", &self.declarator(ast[id].declarator), &items(ast[id].items)])
            }
            Item::Namespace(id) => node(&["namespace", &self.word(ast[id].word), &items(ast[id].items)]),
            Item::Technique(id) => node(&["technique", &self.list(ast[id].word.as_slice(), Self::word)]),
            Item::Template(id) => {
                let parameters = self.list(&ast[ast[id].parameters], |this, it| this.word(it.word));
                node(&["template", &parameters, &self.item(ast[id].item)])
            }
            Item::Auxiliary(_) => node(&["auxiliary"]),
            Item::Faulty(id) => self.faulty(id),
        }
    }

    fn faulty(&self, id: FaultyId) -> String {
        node(&["faulty", &self.list(&self.ast[self.ast[id].declared], Self::word)])
    }

    fn declaration(&self, id: DeclarationId) -> String {
        let Declaration { is_typedef, ty, declarators, .. } = self.ast[id];
        let declarators = self.list(&self.ast[declarators], Self::declarator);
        node(&[if is_typedef { "typedef" } else { "declare" }, &self.ty(ty), &declarators])
    }

    fn declarator(&self, declarator: Declarator) -> String {
        let lengths = self.list(&self.ast[declarator.dimensions], |this, it| format!("[{}]", this.expr(it)));
        let locations = self.list(&self.ast[declarator.locations], |this, location| match location {
            Location::Semantic(word) => format!(":{}", this.word(word)),
            Location::Register(parts, _) => node(&["register", &this.exprs(parts)]),
            Location::PackOffset(register, _) => node(&["packoffset", &this.word(register)]),
            Location::Width(bits) => node(&["bits", &this.expr(bits)]),
            Location::Access(..) => "access".into(),
        });
        let value = self.list(declarator.initialiser.as_slice(), Self::expr);
        node(&[&self.word(declarator.word), &lengths, &locations, &value])
    }

    fn ty(&self, id: TypeId) -> String {
        let Type { kind, modifiers, .. } = self.ast[id];
        let modifiers: String = modifiers.iter_names().map(|(name, _)| name.to_lowercase() + " ").collect();
        let ty = match kind {
            TypeKind::Known(ty) => umbrage_hlsl_ir::Types::default().spelling(ty, self.names),
            TypeKind::Named(name) | TypeKind::NamedStruct(name) => self.names[name].to_owned(),
            TypeKind::Unsigned(ty) => node(&["unsigned", &self.ty(ty)]),
            TypeKind::Path(id) => {
                let Path { owner, word, arguments } = self.ast[id];
                let owner = self.list(owner.as_slice(), |this, owner| this.ty(owner) + "::");
                node(&[&(owner + &self.word(word)), &self.exprs(arguments.unwrap_or_default())])
            }
            TypeKind::Enum(id) => node(&[
                "enum",
                &self.list(&self.ast[self.ast[id].enumerators], |this, it| this.word(it.word)),
            ]),
            TypeKind::Of(value) => node(&["decltype", &self.expr(value)]),
            TypeKind::Array(ty, lengths) => node(&["array", &self.ty(ty), &self.exprs(lengths)]),
            TypeKind::Struct(id) => {
                let Struct { word, members, .. } = self.ast[id];
                let members = self.lines(&self.ast[members.unwrap_or_default()], Self::item);
                node(&["struct", &self.list(word.as_slice(), Self::word), &members])
            }
        };
        modifiers + &ty
    }

    fn stmt(&self, id: StmtId) -> String {
        let maybe = |expr: Option<ExprId>| self.list(expr.as_slice(), Self::expr);
        match self.ast[id].kind {
            StmtKind::Attributed(attribute, stmt) => {
                format!("[{}] {}", self.word(attribute.word), self.stmt(stmt))
            }
            StmtKind::Block(stmts) => node(&["block", &self.list(&self.ast[stmts], Self::stmt)]),
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Declaration(id) => self.declaration(id),
            StmtKind::If(test, then, otherwise) => node(&[
                "if",
                &self.expr(test),
                &self.stmt(then),
                &self.list(otherwise.as_slice(), Self::stmt),
            ]),
            StmtKind::While(test, body) => node(&["while", &self.expr(test), &self.stmt(body)]),
            StmtKind::Do(body, test) => node(&["do", &self.stmt(body), &self.expr(test)]),
            StmtKind::For { start, condition, step, body } => {
                node(&["for", &self.stmt(start), &maybe(condition), &maybe(step), &self.stmt(body)])
            }
            StmtKind::Switch(test, stmts) => {
                node(&["switch", &self.expr(test), &self.list(&self.ast[stmts], Self::stmt)])
            }
            StmtKind::Label(value) => node(&["label", &maybe(value)]),
            StmtKind::Return(value) => node(&["return", &maybe(value)]),
            StmtKind::Faulty(id) => self.faulty(id),
            other => format!("{other:?}"),
        }
    }

    fn exprs(&self, exprs: List<ExprId>) -> String {
        self.list(&self.ast[exprs], Self::expr)
    }

    fn expr(&self, id: ExprId) -> String {
        let of = |operator: &str, operands: &[ExprId]| node(&[operator, &self.list(operands, Self::expr)]);
        match self.ast[id].kind {
            ExprKind::Integer(text) | ExprKind::Float(text) | ExprKind::Name(text) => {
                self.names[text].to_owned()
            }
            ExprKind::Member(base, name) => of(&format!(".{}", &self.names[name]), &[base]),
            ExprKind::Index(base, index) => of("index", &[base, index]),
            ExprKind::Call(name, arguments) => node(&["call", &self.names[name], &self.exprs(arguments)]),
            ExprKind::MethodCall(method, arguments) => {
                node(&["call", &self.expr(method), &self.exprs(arguments)])
            }
            ExprKind::Construct(ty, arguments) => node(&["construct", &self.ty(ty), &self.exprs(arguments)]),
            ExprKind::Type(ty) => self.ty(ty),
            ExprKind::Cast(ty, value) => of(&format!("cast {}", self.ty(ty)), &[value]),
            ExprKind::Unary(op, value) => of(op.name(), &[value]),
            ExprKind::Binary(op, left, right) => of(op.name(), &[left, right]),
            ExprKind::Step { op, target, postfix } => {
                of(&format!("{}{op}{op}", if postfix { "post" } else { "" }), &[target])
            }
            ExprKind::Assign(op, target, value) => {
                of(&format!("{}=", op.map_or("", |op| op.name())), &[target, value])
            }
            ExprKind::Conditional(test, first, second) => of("?:", &[test, first, second]),
            ExprKind::Comma(first, second) => of(",", &[first, second]),
            ExprKind::Braces(items) => format!("{{{}}}", self.exprs(items)),
            other => format!("{other:?}"),
        }
    }
}

#[test]
fn syntax_tree() {
    let text = "typedef unsigned int Count;
        namespace Lights { struct Spot { float3 colour : COLOR; float power() { return colour.r; } }; }
        cbuffer Scene : register(b1) { row_major float4x4 view : packoffset(c0); Lights :: Spot spots[2]; }
        Buffer<vector<float, 4>> values;
        static const float weights[] = { 1, 2.5 }, scale = 2;
        float broken(float a float b) { return a; }
        float4 main(in float a : A, Count n) {
            a = 1 + 2 * a - -a << 1 | n;
            a += a < 1 ? 2 : a > 3 ? 4 : 5, n++;
            (Count) - a;
            { int Count; (Count) - a; }
            if (a) if (n) discard; else return 0;
            [unroll] for (int i = 0; i < 2; ++i) a *= spots[i].power();
            switch (n) { case 0: break; default: do a--; while (a); }
            float lost = (1 + ;
            return float4(max(a, ::scale).xxx, 1);
        }
        technique Main { pass {} }";
    let mut includes = NoIncludes;
    let mut preprocessor =
        Preprocessor::new(Source::new("tree.hlsl", text), &Options::default(), &mut includes);
    let ast = super::parse(&mut preprocessor, Default::default()).ast;
    let printer = TreePrinter { ast: &ast, names: &preprocessor.names };
    let items: Vec<_> = ast[ast.root].iter().map(|&item| printer.item(item)).collect();
    insta::assert_snapshot!(items.join("\n").replace(" \n", "\n"));
}
