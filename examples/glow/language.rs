//! Glow, a small language for pictures. One pass parses it and builds the shader.
//!
//! ```text
//! program    = { "fn" name "(" [ name { "," name } ] ")" "->" type block }
//! statement  = "let" name "=" expression ";"  |  name [ "." swizzle ] "=" expression ";"
//!            | "if" expression block [ "else" ( block | if ) ]  |  "while" expression block
//!            | "break" ";"  |  "continue" ";"  |  "return" expression ";"
//! expression = numbers, names, swizzles, calls, and  || && == != < <= > >= + - * / % !
//! type       = "float" | "vec2" | "vec3" | "vec4"
//! ```
//!
//! A call names a type, an earlier function, or an operation of the builder, such as `sin`. `main` takes a point of the
//! picture, with x and y from -1 to 1, and returns its colour as a `vec3`.

use super::tokens::{Token, tokens};
use gcnc::builder::{Builder, Interpolation, Label, Module, Op, Output, Type, Value, Variable};
use std::error::Error;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TYPES: [(&str, Type); 4] =
    [("float", Type::F32), ("vec2", Type::VEC2), ("vec3", Type::VEC3), ("vec4", Type::VEC4)];

/// The binary operators, from the loosest to the tightest.
const OPERATORS: [&[(&str, Op)]; 6] = [
    &[("||", Op::Or)],
    &[("&&", Op::And)],
    &[("==", Op::Equal), ("!=", Op::NotEqual)],
    &[("<", Op::Less), ("<=", Op::LessEqual), (">", Op::Greater), (">=", Op::GreaterEqual)],
    &[("+", Op::Add), ("-", Op::Sub)],
    &[("*", Op::Mul), ("/", Op::Div), ("%", Op::Mod)],
];

/// The parser recurses, so it limits how deep blocks, calls and brackets nest.
const MAX_DEPTH: usize = 100;

#[derive(Clone)]
struct Function<'a> {
    name: &'a str,
    parameters: Vec<&'a str>,
    result: Type,
    /// The token at which its block starts. Each call parses that again, which inlines it.
    body: usize,
}

/// One call of a function.
#[derive(Default)]
struct Frame<'a> {
    /// How many functions it can call: those before its own.
    callable: usize,
    variables: Vec<(&'a str, Variable)>,
    loops: Vec<Label>,
    /// What a `return` sets, and the block that it leaves.
    exit: Option<(Variable, Label)>,
}

struct Parser<'a> {
    file: &'a str,
    tokens: Vec<Token<'a>>,
    next: usize,
    depth: usize,
    functions: Vec<Function<'a>>,
    frame: Frame<'a>,
    b: Builder,
}

/// Makes a fragment shader from a program. It reads the point at location 0.
pub fn build(file: &str, text: &str) -> Result<Module> {
    let (tokens, frame, b) = (tokens(text), Frame::default(), Builder::fragment());
    let mut parser = Parser { file, tokens, next: 0, depth: 0, functions: Vec::new(), frame, b };
    while !parser.peek().text.is_empty() {
        parser.declaration()?;
    }
    parser.frame.callable = parser.functions.len();
    let point = parser.b.varying(0, Type::VEC2, Interpolation::Linear)?;
    let color = parser.call(Token { text: "main", ..parser.peek() }, &[point])?;
    let alpha = parser.b.f32(1.0);
    let color = parser.b.construct(Type::VEC4, &[color, alpha])?;
    parser.b.output(Output::Location(0), color)?;
    Ok(parser.b.finish()?)
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next.min(self.tokens.len() - 1)]
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { self.fail(self.peek(), &format!("expected `{text}`")) }
    }

    fn name(&mut self) -> Result<Token<'a>> {
        if self.peek().is_name() { Ok(self.take()) } else { self.fail(self.peek(), "expected a name") }
    }

    /// Items with commas between them, in brackets.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.expect("(")?;
        while !self.accept(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = if self.depth > MAX_DEPTH { self.fail(self.peek(), "this nests too deep") } else { parse(self) };
        self.depth -= 1;
        result
    }

    fn fail<T>(&self, at: Token, problem: &str) -> Result<T> {
        Err(format!("{}:{}:{}: {problem}", self.file, at.line, at.column).into())
    }

    /// The builder, which from now on blames `token` for type errors, and credits it with the code.
    fn at(&mut self, token: Token) -> &mut Builder {
        self.b.set_location(self.file, token.line, token.column);
        &mut self.b
    }

    fn declaration(&mut self) -> Result<()> {
        self.expect("fn")?;
        let (name, parameters) = (self.name()?.text, self.list(|parser| Ok(parser.name()?.text))?);
        self.expect("->")?;
        let ty = self.take();
        let Some(result) = look_up(&TYPES, ty.text) else { return self.fail(ty, "expected a type") };
        self.functions.push(Function { name, parameters, result, body: self.next });
        self.expect("{")?;
        let mut open = 1;
        while open > 0 {
            match self.take().text {
                "{" => open += 1,
                "}" => open -= 1,
                "" => return self.expect("}"),
                _ => {}
            }
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        let outer = self.frame.variables.len();
        self.expect("{")?;
        while !self.accept("}") {
            self.nested(Self::statement)?;
        }
        self.frame.variables.truncate(outer);
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let first = self.name()?;
        match (first.text, self.frame.loops.last().copied(), self.frame.exit) {
            ("if", ..) => return self.branch(first),
            ("while", ..) => return self.repeat(first),
            ("break", Some(label), _) => self.b.break_from(label)?,
            ("continue", Some(label), _) => self.b.continue_loop(label)?,
            ("break" | "continue", None, _) => return self.fail(first, "this is not in a loop"),
            ("return", _, Some((result, body))) => {
                let value = self.expression()?;
                self.at(first).set(result, value)?;
                self.b.break_from(body)?;
            }
            ("let", ..) => {
                let name = self.name()?.text;
                self.expect("=")?;
                let value = self.expression()?;
                self.b.set_name(value, name)?;
                self.frame.variables.push((name, self.b.variable(value)?));
            }
            _ => self.assignment(first)?,
        }
        self.expect(";")
    }

    fn assignment(&mut self, name: Token) -> Result<()> {
        let variable = self.variable(name)?;
        let positions = self.accept(".").then(|| self.swizzle()).transpose()?;
        self.expect("=")?;
        let mut value = self.expression()?;
        if let Some(positions) = positions {
            let old = self.b.get(variable)?;
            value = self.at(name).replace(old, &positions, value)?;
        }
        Ok(self.at(name).set(variable, value)?)
    }

    fn branch(&mut self, keyword: Token) -> Result<()> {
        let condition = self.expression()?;
        self.at(keyword).begin_if(condition)?;
        self.block()?;
        if self.accept("else") {
            self.b.begin_else()?;
            self.nested(if self.peek().text == "if" { Self::statement } else { Self::block })?;
        }
        Ok(self.b.end()?)
    }

    fn repeat(&mut self, keyword: Token) -> Result<()> {
        let label = self.b.begin_loop()?;
        let goes_on = self.expression()?;
        self.at(keyword).begin_if(goes_on)?;
        self.b.begin_else()?;
        self.b.break_from(label)?;
        self.b.end()?;
        self.frame.loops.push(label);
        self.block()?;
        self.frame.loops.pop();
        Ok(self.b.end()?)
    }

    fn expression(&mut self) -> Result<Value> {
        self.binary(0)
    }

    fn binary(&mut self, level: usize) -> Result<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested(Self::unary) };
        let mut left = self.binary(level + 1)?;
        while let Some(op) = look_up(operators, self.peek().text) {
            let (operator, right) = (self.take(), self.binary(level + 1)?);
            left = self.at(operator).apply(op, &[left, right])?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Value> {
        let first = self.take();
        let mut value = match first.text {
            "-" | "!" => {
                let operand = self.nested(Self::unary)?;
                self.at(first).apply(if first.text == "-" { Op::Neg } else { Op::Not }, &[operand])?
            }
            "(" => {
                let inner = self.expression()?;
                self.expect(")").map(|()| inner)?
            }
            _ if first.is_name() && self.peek().text == "(" => {
                let arguments = self.list(Self::expression)?;
                self.call(first, &arguments)?
            }
            _ if first.is_name() => self.b.get(self.variable(first)?)?,
            number => self.b.f32(number.parse().or_else(|_| self.fail(first, "expected an expression"))?),
        };
        while self.accept(".") {
            let (letters, positions) = (self.peek(), self.swizzle()?);
            value = self.at(letters).swizzle(value, &positions)?;
        }
        Ok(value)
    }

    fn swizzle(&mut self) -> Result<Vec<u8>> {
        let letters = self.name()?;
        let position = |letter| "xyzwrgba".find(letter).map(|position| position as u8 % 4);
        let positions: Option<_> = letters.text.chars().map(position).collect();
        positions.map_or_else(|| self.fail(letters, "a swizzle is made of xyzw or rgba"), Ok)
    }

    fn variable(&self, name: Token) -> Result<Variable> {
        let found = look_up(&self.frame.variables, name.text);
        found.map_or_else(|| self.fail(name, &format!("there is no variable `{}`", name.text)), Ok)
    }

    fn call(&mut self, name: Token, arguments: &[Value]) -> Result<Value> {
        let callable = &self.functions[..self.frame.callable];
        if let Some(number) = callable.iter().rposition(|function| function.name == name.text) {
            self.inline(name, number, arguments)
        } else if let Some(ty) = look_up(&TYPES, name.text) {
            Ok(self.at(name).construct(ty, arguments)?)
        } else if let Some(op) = Op::from_name(name.text) {
            Ok(self.at(name).apply(op, arguments)?)
        } else {
            self.fail(name, &format!("no function `{}` comes before this", name.text))
        }
    }

    fn inline(&mut self, name: Token, number: usize, arguments: &[Value]) -> Result<Value> {
        let Function { parameters, result, body, .. } = self.functions[number].clone();
        if arguments.len() != parameters.len() {
            return self.fail(name, &format!("`{}` takes ({})", name.text, parameters.join(", ")));
        }
        let zero = self.b.f32(0.0);
        let zeros = self.b.construct(result, &[zero])?;
        let result = self.b.variable(zeros)?;
        let mut frame = Frame { callable: number, exit: Some((result, self.b.begin_block()?)), ..Frame::default() };
        for (parameter, &argument) in parameters.into_iter().zip(arguments) {
            frame.variables.push((parameter, self.b.variable(argument)?));
        }
        let caller = (std::mem::replace(&mut self.frame, frame), std::mem::replace(&mut self.next, body));
        self.block()?;
        (self.frame, self.next) = caller;
        self.b.end()?;
        Ok(self.b.get(result)?)
    }
}

/// The last entry with this name.
fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1)
}
