// A stand-in for the part of package:integration_test that autofix's entry point builds on.
import 'dart:async';

import 'package:test/test.dart';

typedef Failure = ({String methodName, String? details});

class IntegrationTestWidgetsFlutterBinding {
  final allTestsPassed = Completer<bool>();
  final results = <String, Object>{};

  IntegrationTestWidgetsFlutterBinding() {
    Timer.run(() async {
      for (final each in declared) {
        await runTest(() async => each.body(), () {}, description: each.name);
      }
      allTestsPassed.complete(failureMethodsDetails.isEmpty);
    });
  }

  static void ensureInitialized() {}

  List<Failure> get failureMethodsDetails => results.values.whereType<Failure>().toList();

  Future<void> runTest(Future<void> Function() body, void Function() invariantTester, {String description = ''}) async {
    try {
      await body();
      results[description] = 'success';
    } catch (error, trace) {
      results[description] = (methodName: description, details: banner(error, trace));
    }
  }
}
