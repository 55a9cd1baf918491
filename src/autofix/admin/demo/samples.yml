# The demo's bug in other languages, for `autofix doctor --self-test`. A sample runs if its `program` is on PATH.
# `files` is the project with a failing test, and `fix` names a file, a text in it and the text's replacement.
node:
  program: node
  files:
    package.json: '{"name": "bill", "scripts": {"test": "node --test"}}'
    bill.js: |
      exports.firstShare = (cents, people) => Math.floor(cents / people);
    bill.test.js: |
      const assert = require('node:assert');
      const { once } = require('node:events');
      const net = require('node:net');
      const { test } = require('node:test');
      const { firstShare } = require('./bill.js');

      test('the first person pays the spare cent', async () => {
        const server = net.createServer((socket) => socket.end(`${firstShare(1000, 3)}`)).listen(0, '127.0.0.1');
        await once(server.unref(), 'listening');
        const [answer] = await once(net.connect(server.address().port, '127.0.0.1'), 'data');
        assert.equal(Number(answer), 334);
      });
  fix: [bill.js, Math.floor, Math.ceil]

go:
  program: go
  files:
    go.mod: "module bill\n\ngo 1.18\n"
    bill.go: |
      package bill

      func FirstShare(cents, people int) int { return cents / people }
    bill_test.go: |
      package bill

      import "testing"

      func TestTheFirstPersonPaysTheSpareCent(t *testing.T) {
      	if share := FirstShare(1000, 3); share != 334 {
      		t.Fatalf("got %d", share)
      	}
      }
  fix: [bill.go, cents / people, (cents + people - 1) / people]

rust:
  program: cargo
  files:
    Cargo.toml: "[package]\nname = \"bill\"\nversion = \"1.0.0\"\nedition = \"2021\"\n"
    src/lib.rs: |
      pub fn first_share(cents: u32, people: u32) -> u32 { cents / people }
    tests/bill.rs: |
      #[test]
      fn the_first_person_pays_the_spare_cent() { assert_eq!(bill::first_share(1000, 3), 334); }
  fix: [src/lib.rs, cents / people, (cents + people - 1) / people]

# This one calls the JDK itself and so downloads nothing. It uses a temp file and the loopback, as Gradle does.
java:
  program: javac
  files:
    .autofix.yml: |
      project: {framework: junit}
      commands: {junit: {test: [java, "-XX:TieredStopAtLevel=1", BillTest.java]}}
    BillTest.java: |
      import java.net.*;

      class BillTest {
          static int firstShare(int cents, int people) { return cents / people; }

          public static void main(String[] words) throws Exception {
              java.io.File.createTempFile("bill", null);
              try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                  new Socket(server.getInetAddress(), server.getLocalPort()).close();
              }
              boolean isRight = firstShare(1000, 3) == 334;
              System.out.println("1..1\n" + (isRight ? "ok" : "not ok") + " 1 - the first person pays the spare cent");
              System.exit(isRight ? 0 : 1);
          }
      }
  fix: [BillTest.java, cents / people, (cents + people - 1) / people]

flutter:
  program: flutter
  files:
    pubspec.yaml: |
      name: bill
      environment: {sdk: ^3.0.0}
      dev_dependencies:
        flutter_test: {sdk: flutter}
    lib/bill.dart: &dart |
      int firstShare(int cents, int people) => (cents / people).floor();
    test/bill_test.dart: |
      import 'package:bill/bill.dart';
      import 'package:flutter_test/flutter_test.dart';

      void main() {
        test('the first person pays the spare cent', () => expect(firstShare(1000, 3), 334));
      }
  fix: [lib/bill.dart, floor, ceil]

# Flutter's own `dart` is a script that writes to the SDK, and the sample above covers it.
dart:
  program: dart
  unless: flutter
  files:
    .autofix.yml: |
      project: {framework: junit}
      commands: {junit: {test: [dart, test/bill_test.dart]}}
    bill.dart: *dart
    test/bill_test.dart: |
      import 'dart:io';

      import '../bill.dart';

      void main() {
        exitCode = firstShare(1000, 3) == 334 ? 0 : 1;
        print('1..1\n${exitCode == 0 ? 'ok' : 'not ok'} 1 - the first person pays the spare cent');
      }
  fix: [bill.dart, floor, ceil]
